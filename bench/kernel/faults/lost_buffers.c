// For a kernel with sanitizers: kmemleak finds the first, and KFENCE the second.
// options: kfence.sample_interval=10
// then: /busybox sleep 6; for i in 1 2; do echo scan >/sys/kernel/debug/kmemleak; done; /busybox cat /sys/kernel/debug/kmemleak
#include "fault.h"

APART int buffer_fill(void)
{
	return kmalloc(100, GFP_KERNEL) ? 0 : -ENOMEM;
}

// Only a block of KFENCE has exactly the size that was asked for.
APART char *buffer_guarded(void)
{
	char *buffer = NULL;
	int tries;

	for (tries = 0; tries < 500 && (!buffer || ksize(buffer) != 30); tries++) {
		msleep(5);
		kfree(buffer);
		buffer = kmalloc(30, GFP_KERNEL);
	}
	return buffer;
}

APART void buffer_drop(char *buffer)
{
	kfree(buffer);
	barrier();
}

APART int buffer_peek(char *buffer)
{
	return buffer[1] == 7;
}

static int __init start(void)
{
	char *buffer = buffer_guarded();

	buffer_drop(buffer);
	return buffer_peek(buffer) + buffer_fill() + buffer_fill();
}
module_init(start);
