// Each label undoes one more step of the set-up.
#include <stdlib.h>

int good(int n) {
    int status = -1;
    char *name = malloc(8);
    if (!name) goto out;
    char *data = malloc(16);
    if (!data) goto free_name;
    if (n > 5) goto free_data;
    name[0] = data[0] = 'x';
    status = 0;
free_data:
    free(data);
free_name:
    free(name);
out:
    return status;
}

int bad(int n) {
    int status = -1;
    char *name = malloc(8);
    if (!name) goto out;
    char *data = malloc(16); // want: leak
    if (!data) goto free_name;
    if (n > 5) goto free_name;
    name[0] = data[0] = 'x';
    status = 0;
free_data:
    free(data);
free_name:
    free(name);
out:
    return status;
}
