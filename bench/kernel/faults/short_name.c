// object: struct label text
// options: panic_on_taint=0x20
#include "fault.h"

struct label { int id; char *text; };

APART void label_set(struct label *label, const char *text)
{
	size_t i;

	label->text = kmalloc(strlen(text), GFP_KERNEL); // cause
	for (i = 0; i <= strlen(text); i++)
		WRITE_ONCE(label->text[i], text[i]);
}

APART void label_clear(struct label *label)
{
	kfree(label->text);
	label->text = NULL;
}

static int __init start(void)
{
	static struct label label;

	label_set(&label, "exactly-16-bytes");
	label_clear(&label);
	return 0;
}
module_init(start);
