package main

import (
	"strings"

	"github.com/memward/memward/internal/finding"
)

// The bugs were chosen by reading the programs, with no analyser or fuzzer. Do not tune memward on them.

func cjsonBugs() []bug {
	return []bug{
		{edit{"cJSON.c", "print_number", 1, "number_buffer[26]", "number_buffer[22]"},
			finding.StackOverflow, "print_number", input{text: "[-1.23456789012345e+200]"}},
		{edit{"cJSON.c", "print_string_ptr", 1, "+= 5", "+= 4"},
			finding.HeapOverflow, "print_string_ptr", input{text: `"` + strings.Repeat(`\u0001`, 50) + `"`}},
		{edit{"cJSON.c", "parse_string", 6, "goto fail;", "input_buffer->hooks.deallocate(output); goto fail;"},
			finding.DoubleFree, "parse_string", input{text: `["\uDC00"]`}},
		{edit{"cJSON.c", "print_object", 1, "output_buffer, output_buffer->depth)", "output_buffer, 1)"},
			finding.HeapOverflow, "print_object", input{text: strings.Repeat(`{"k":`, 40) + "1" + strings.Repeat("}", 40)}},
	}
}

func bzip2Bugs() []bug {
	// These are places in a stream, in bits. The groups' is that of a text with letters from a to o.
	const level, randomised, origin, groups = 24, 112, 113, 169
	return []bug{
		{edit{"decompress.c", "BZ2_decompress", 1, " || nGroups > BZ_N_GROUPS", ""},
			finding.StackOverflow, "BZ2_decompress", input{"abc", []bitField{{groups, 3, 7}}}},
		{edit{"decompress.c", "BZ2_decompress", 2, "nblock >= nblockMAX", "nblock > nblockMAX"},
			finding.HeapOverflow, "BZ2_decompress", input{strings.Repeat("ab", 60000), []bitField{{level, 8, '1'}}}},
		{edit{"bzlib_private.h", "BZ_RAND_UPD_MASK", 1, "rTPos == 512", "rTPos > 512"},
			finding.GlobalOverflow, "unRLE_obuf_to_output_FAST", input{strings.Repeat("ab", 200000), []bitField{{randomised, 1, 1}}}},
		{edit{"bzlib.c", "BZ2_bzDecompress", 1, "(corrupt) return BZ_DATA_ERROR;", "(corrupt) { BZFREE(s->tt); return BZ_DATA_ERROR; }"},
			finding.DoubleFree, "BZ2_bzDecompressEnd", input{"aaaabc", []bitField{{origin, 24, 0}}}},
	}
}

func bcBugs() []bug {
	return []bug{
		{edit{"lib/number.c", "bc_out_num", 2, "o_base <= 16", "o_base <= 36"},
			finding.GlobalOverflow, "bc_out_num", input{text: "obase = 30\n.9\n"}},
		{edit{"bc/storage.c", "get_array_num", 1, "[NODE_DEPTH]", "[NODE_DEPTH-1]"},
			finding.StackOverflow, "get_array_num", input{text: "a[300000] = 1\n"}},
		{edit{"bc/storage.c", "clear_func", 1, "f->f_autos = NULL;", ""},
			finding.UseAfterFree, "execute", input{text: strings.Repeat("define f() { auto i; return (1) }\n", 2) + "f()\n"}},
		{edit{"bc/storage.c", "copy_tree", 1, "ary_node->n_items.n_down[i] != NULL", "ary_node != NULL"},
			finding.NullDeref, "copy_tree", input{text: "define s(v[]) { return (v[0]) }\na[100] = 1\ns(a[])\n"}},
	}
}

func luaBugs() []bug {
	return []bug{
		{edit{"src/lobject.c", "l_str2d", 1, " || strlen(s) > L_MAXLENNUM", ""},
			finding.StackOverflow, "l_str2d", input{text: "x = 1.2." + strings.Repeat("3", 210)}},
		{edit{"src/llex.c", "read_long_string", 1, " - 2 * sep", ""},
			finding.HeapOverflow, "read_long_string", input{text: "x = [[" + strings.Repeat("a", 28) + "]]"}},
		{edit{"src/ldo.c", "correctstack", 1, "(uplevel(up) - oldstack) + newstack", "uplevel(up)"},
			finding.UseAfterFree, "luaV_execute", input{text: "local function f(n) if n > 0 then f(n - 1) end end f(100)"}},
		{edit{"src/ltm.c", "luaT_objtypename", 1, "(mt = hvalue(o)->metatable) != NULL", "(mt = hvalue(o)->metatable, 1)"},
			finding.NullDeref, "luaT_objtypename", input{text: "local t = {} print(t < 1)"}},
	}
}

func libxml2Bugs() []bug {
	return []bug{
		{edit{"parser.c", "xmlParseVersionNum", 1, "len + 1 >= size", "len >= size"},
			finding.HeapOverflow, "xmlParseVersionNum", input{text: `<?xml version="1.00000000"?><a/>`}},
		{edit{"parser.c", "xmlParseElementChildrenContentDeclPriv", 1, "ctxt->myDoc, last)", "ctxt->myDoc, cur)"},
			finding.UseAfterFree, "xmlParseElementChildrenContentDeclPriv", input{text: "<!DOCTYPE a [<!ELEMENT a (b|c,d)>]><a/>"}},
		{edit{"parser.c", "xmlParseNmtoken", 1, "len >= XML_MAX_NAMELEN", "len >= XML_MAX_NAME_LENGTH"},
			finding.StackOverflow, "xmlParseNmtoken", input{text: "<!DOCTYPE a [<!ATTLIST a b (" + strings.Repeat("c", 120) + ") #IMPLIED>]><a/>"}},
		{edit{"parser.c", "xmlParseAttValueComplex", 1, "else if (ent != NULL) {", "else {"},
			finding.NullDeref, "xmlParseAttValueComplex", input{text: `<a b="&c;"/>`}},
	}
}
