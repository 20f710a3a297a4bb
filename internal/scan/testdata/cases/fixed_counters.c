// A loop between two constants does not depend on the loops before it.
struct block { int count; char used[256]; };
void emit(int);

void after_unknown_loop(struct block *b) {
  char groups[16];
  int i;
  for (i = 0; i < b->count; i++) emit(i);
  for (i = 0; i < 16; i++) groups[i] = b->used[16 * i];
  for (i = 0; i <= 16; i++) emit(groups[i]); // want: stack-buffer-overflow
}

void after_unknown_loop_good(struct block *b) {
  char groups[16];
  int i;
  for (i = 0; i < b->count; i++) emit(i);
  for (i = 0; i < 16; i++) groups[i] = b->used[16 * i];
  for (i = 0; i <= 15; i++) emit(groups[i]);
}
