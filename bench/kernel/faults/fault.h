// Each module has one bug. "// cause" marks the line to change, and "// object:" the type and field at which it crashes.
#include <linux/delay.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

// As if it were in another file.
#define APART static __attribute__((noipa))

MODULE_LICENSE("GPL");
