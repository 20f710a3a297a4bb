// object: struct waiter link
#include "fault.h"

struct waiter { bool is_woken; struct list_head link; };
static LIST_HEAD(waiters);

APART void wake_first(void)
{
	struct waiter *waiter = list_first_entry(&waiters, struct waiter, link);

	list_del(&waiter->link); // cause
	waiter->is_woken = true;
}

APART void stop_waiting(struct waiter *waiter)
{
	list_del(&waiter->link);
}

static int __init start(void)
{
	static struct waiter waiter;

	list_add(&waiter.link, &waiters);
	wake_first();
	stop_waiting(&waiter);
	return 0;
}
module_init(start);
