// Tells which module an address is in.

struct range { uintptr_t start, end; };

INLINE bool has(struct range r, const void *address) { return (uintptr_t)address - r.start < r.end - r.start; }

static int widen_to_segment(struct dl_phdr_info *module, size_t size, void *result) {
    struct range *r = result;
    for (const Elf64_Phdr *p = module->dlpi_phdr; p < module->dlpi_phdr + module->dlpi_phnum; p++) {
        struct range segment = {module->dlpi_addr + p->p_vaddr, module->dlpi_addr + p->p_vaddr + p->p_memsz};
        if (p->p_type == PT_LOAD && has(segment, (void *)r->start)) return *r = segment, 1;
    }
    return 0;
}

static struct range code_around(const void *function) {
    struct range r = {(uintptr_t)function, (uintptr_t)function};
    dl_iterate_phdr(widen_to_segment, &r);
    return r;
}

static bool is_own(const void *function) { return has(code_around(is_own), function); }
