// object: struct journal pages
#include "fault.h"

struct journal { size_t used; char *pages; };

APART void journal_shrink(struct journal *journal)
{
	vfree(journal->pages); // cause
	vm_unmap_aliases();
	journal->used = 0;
}

APART void journal_append(struct journal *journal, char byte)
{
	journal->pages[journal->used++] = byte;
}

static int __init start(void)
{
	static struct journal journal;

	journal.pages = vmalloc(1 << 16);
	journal_append(&journal, 'a');
	journal_shrink(&journal);
	journal_append(&journal, 'b');
	return 0;
}
module_init(start);
