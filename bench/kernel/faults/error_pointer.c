// object: struct clock rate
#include "fault.h"

struct clock { const char *name; long flags; long rate; };
struct board { int id; struct clock *bus; };

APART struct clock *clock_get(const char *name)
{
	static struct clock core = { "core", 0, 1000 };

	return strcmp(name, core.name) ? ERR_PTR(-ENOENT) : &core;
}

APART void board_probe(struct board *board)
{
	board->bus = clock_get("bus"); // cause
	board->id = 1;
}

APART long board_speed(struct board *board)
{
	return board->bus ? board->bus->rate / 2 : 0;
}

static int __init start(void)
{
	static struct board board;

	board_probe(&board);
	return board_speed(&board);
}
module_init(start);
