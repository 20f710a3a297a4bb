// object: struct account quota
#include "fault.h"

struct account { struct list_head link; int id; long quota; };
static LIST_HEAD(users);

APART struct account *user_find(int id)
{
	struct account *user;

	list_for_each_entry(user, &users, link)
		if (user->id == id)
			return user;
	return NULL;
}

APART long user_charge(struct account *user, long bytes)
{
	user->quota -= bytes;
	return user->quota;
}

APART int handle_write(int id, long bytes)
{
	struct account *user = user_find(id); // cause

	return user_charge(user, bytes) < 0 ? -EDQUOT : 0;
}

static int __init start(void)
{
	static struct account root = { .quota = 100 };

	list_add(&root.link, &users);
	return handle_write(0, 10) ?: handle_write(7, 10);
}
module_init(start);
