// How a program or a harness starts, under memward or on its own.

// memward looks for this text to recognise the runtime.
__attribute__((used, retain)) static const char signature[] = "##MEMWARD_FUZZ_RUNTIME##";

static int initialises_late;

static void test_file(const char *path) {
    FILE *file = path ? fopen(path, "rb") : stdin;
    if (!file) {
        perror(path);
        exit(2);
    }
    uint8_t *data = NULL;
    size_t size = 0;
    for (size_t room = 0; size == room; size += fread(data + size, 1, room - size, file)) data = realloc(data, room = 2 * room + PAGE);
    if (path) fclose(file);
    test_one(data, size);
    free(data);
}

static void test_path(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) return test_file(path);
    for (int i = 0; i < count; free(entries[i++])) {
        char inner[PAGE];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.') test_path(inner);
    }
    free(entries);
}

// On its own, a harness runs the files and directories that it is given, or else its standard input.
static int harness_main(int argc, char **argv) {
    if (!LLVMFuzzerTestOneInput) fail("the program has neither main nor LLVMFuzzerTestOneInput");
    if (shared) serve_harness(argc, argv, initialises_late);
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
    int paths = 0;
    for (int i = 1; i < argc; i++)
        if (argv[i][0] != '-' && ++paths) test_path(argv[i]);
    if (!paths) test_file(NULL);
    return 0;
}

WEAK __attribute__((alias("harness_main"))) int main(int argc, char **argv);

// Linked last, this runs after the program's own constructors, which so run only once.
__attribute__((constructor)) static void start(int argc, char **argv) {
    const char *serve = join_memward();
    if (!serve) return;
    initialises_late = !strcmp(serve, "late");
    int (*volatile entry)(int, char **) = main;
    if (entry == harness_main) return;
    offer_reuse(argc, argv);
    serve_program(getenv("MEMWARD_INPUT"));
}
