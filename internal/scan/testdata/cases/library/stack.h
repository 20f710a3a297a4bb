struct stack;

extern int stack_limit;
extern void (*stack_on_drop)(void *);

struct stack *stack_new(int capacity);
void stack_push(struct stack *s, int value);
void stack_free(struct stack *s);
void fatal(const char *why);
