// Compiled into the seeds of the programs that read ELF files.
struct point { int x, y; };
static struct point origin = {1, 2};
extern int report(const char *);
int distance(struct point *p) { return p->x - origin.x > 0 ? report("far") : p->y; }
