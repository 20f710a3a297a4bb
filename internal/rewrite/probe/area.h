// The memory that a patched file's probes write to. area.go is the other side.
#include <link.h>
#include <stdint.h>
#include <string.h>

enum { AREA_SEGMENT = PT_LOOS + 0x6d7763, AREA_VERSION = 1, AREA_COUNTERS = 4096, AREA_IDLE = 0xff };

struct area {
    char magic[8];
    uint32_t version, size, count, leaves_only;
    uint32_t pid; // of the process whose dump is mapped here, or 0
    uint32_t id_length;
    uint8_t id[64];
};

static int is_area(const struct area *area) { return !memcmp(area->magic, "MEMWBCOV", 8) && area->version == AREA_VERSION; }

// area_of is null for a module that is not patched.
static struct area *area_of(const struct dl_phdr_info *module) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        struct area *area = (struct area *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        if (module->dlpi_phdr[i].p_type == AREA_SEGMENT && is_area(area)) return area;
    }
    return NULL;
}
