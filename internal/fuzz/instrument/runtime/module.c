// Linked last into every program and shared library.

// Ends the module's counters on a page boundary, so that the server can map shared memory over them.
__asm__(".pushsection __sancov_cntrs,\"awR\",@progbits\n.balign 4096\n.byte 0\n.balign 4096\n.popsection");

// A library that an ordinary program loads calls these. The runtime in a fuzzed program overrides them.
#ifdef LIBRARY
#define IDLE(name) __attribute__((weak)) void name(void) {}
IDLE(__sanitizer_cov_8bit_counters_init)
IDLE(__sanitizer_cov_pcs_init)
IDLE(__sanitizer_cov_trace_cmp1)
IDLE(__sanitizer_cov_trace_cmp2)
IDLE(__sanitizer_cov_trace_cmp4)
IDLE(__sanitizer_cov_trace_cmp8)
IDLE(__sanitizer_cov_trace_const_cmp1)
IDLE(__sanitizer_cov_trace_const_cmp2)
IDLE(__sanitizer_cov_trace_const_cmp4)
IDLE(__sanitizer_cov_trace_const_cmp8)
IDLE(__sanitizer_cov_trace_switch)
IDLE(__sanitizer_cov_trace_memory)
#endif
