// Makes the kernel complain in each way that it survives, and then panic.
// options: sysctl.kernel.hung_task_timeout_secs=2 rcupdate.rcu_cpu_stall_timeout=3
#include "fault.h"

APART void check_level(int level)
{
	WARN_ON(level > 3);
}

APART void drop_reference(refcount_t *users)
{
	if (refcount_dec_and_test(users))
		pr_info("released\n");
}

APART void wait_for_reply(void)
{
	msleep(5000);
	barrier();
}

APART void poll_forever(void)
{
	unsigned long end = jiffies + 5 * HZ;

	rcu_read_lock();
	start_poll_synchronize_rcu();
	while (time_before(jiffies, end))
		cpu_relax();
	rcu_read_unlock();
}

APART void give_up(void)
{
	panic("the configuration is lost");
}

static int __init start(void)
{
	static refcount_t users;

	check_level(4);
	drop_reference(&users);
	wait_for_reply();
	poll_forever();
	give_up();
	return 0;
}
module_init(start);
