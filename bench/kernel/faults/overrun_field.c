// object: struct mount_point stats
#include "fault.h"

struct stats { long reads; };
struct mount_point { char path[16]; struct stats *stats; };

APART void mount_rename(struct mount_point *mount, const char *path)
{
	int i;

	for (i = 0; path[i]; i++)
		WRITE_ONCE(mount->path[i], path[i]); // cause
}

APART void mount_read(struct mount_point *mount)
{
	mount->stats->reads++;
}

static int __init start(void)
{
	static struct stats stats;
	struct mount_point *mount = kzalloc(sizeof(*mount), GFP_KERNEL);

	mount->stats = &stats;
	mount_rename(mount, "/srv/a/rather/long/paths");
	mount_read(mount);
	return 0;
}
module_init(start);
