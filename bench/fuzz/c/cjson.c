// Parses JSON, and prints it again. With -DPROGRAM it reads a file.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "cJSON.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cJSON *value = cJSON_ParseWithLength((const char *)data, size);
    if (value) {
        free(size % 2 ? cJSON_Print(value) : cJSON_PrintUnformatted(value));
        cJSON_Delete(value);
    }
    return 0;
}

#ifdef PROGRAM
int main(int argc, char **argv) {
    static uint8_t data[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    return file ? LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, file)) : 1;
}
#endif
