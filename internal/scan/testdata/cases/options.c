// An option's argument is never null, even after paths have joined, and may have any length.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int values[8];
char name[8];

int main(int argc, char **argv) {
    int option;
    while (argv && (option = getopt(argc, argv, "a:b:c:d:e:f:g:h:n:")) != -1) {
        switch (option) {
        case 'a': values[0] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'b': values[1] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'c': values[2] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'd': values[3] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'e': values[4] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'f': values[5] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'g': values[6] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'h': values[7] = atoi(optarg); if (strlen(optarg) > 8) exit(1); break;
        case 'n': strcpy(name, optarg); // want: global-buffer-overflow
        }
    }
    return 0;
}
