// Linked first into every program, after the sanitizer's runtime: the program's own variables follow these.
char __memward_data_start = 1, __memward_bss_start;
