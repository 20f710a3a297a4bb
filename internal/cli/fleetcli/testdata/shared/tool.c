#include <stdio.h>
int parse(int c, int mark);
int main(int argc, char **argv) {
    FILE *conf = fopen(argv[1], "r");
    if (!conf) return 2;
    int mark = getc(conf);
    fclose(conf);
    return parse(getchar(), mark);
}
