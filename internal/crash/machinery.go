package crash

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/finding"
)

// words is a set of names. One that ends in a star stands for all that start so.
type words struct {
	exact    map[string]bool
	prefixes [256][]string
}

func wordsOf(list string) func() *words {
	return sync.OnceValue(func() *words {
		w := &words{exact: map[string]bool{}}
		for word := range strings.FieldsSeq(list) {
			if prefix, isOpen := strings.CutSuffix(word, "*"); isOpen {
				w.prefixes[word[0]] = append(w.prefixes[word[0]], prefix)
			} else {
				w.exact[word] = true
			}
		}
		return w
	})
}

func (w *words) has(name string) bool {
	return name != "" && (w.exact[name] || slices.ContainsFunc(w.prefixes[name[0]], func(prefix string) bool { return strings.HasPrefix(name, prefix) }))
}

var (
	// runtimeFunctions are never the user's.
	runtimeFunctions = wordsOf(`__interceptor_* ___interceptor_* __asan* __lsan* __msan* __tsan* __ubsan* __hwasan* __sanitizer* fuzzer::* asan_thread_start
		__GI_* __libc_* __pthread_* __assert_* __stack_chk_fail __fortify_fail __chk_fail __cxa_* __cxxabiv1::* __gnu_cxx::* _IO_* _int_malloc _int_free* _int_realloc
		malloc_printerr malloc_consolidate unlink_chunk munmap_chunk __kernel_vsyscall __restore_rt __lll_* __futex_* MemcmpInterceptorCommon printf_common scanf_common`)
	// libraryFunctions are libc's, unless a path shows that the user has one of the same name.
	libraryFunctions = wordsOf(`std::* _start start_thread clone clone3 raise gsignal abort pthread_kill* pthread_mutex_* pthread_cond_* pthread_create pthread_join
		malloc calloc realloc reallocarray free cfree aligned_alloc posix_memalign memalign bcmp puts fputs gets fgets read fread write fwrite getline getdelim
		memcpy memmove memset memcmp memchr __mem* __str* __vf* __vs* __sprintf* __snprintf* __printf* __vasprintf* strcpy strncpy strcat strncat strcmp strncmp strcasecmp
		strncasecmp strlen strnlen strdup strndup strchr strrchr strstr strtol index rindex stpcpy printf fprintf sprintf snprintf asprintf vprintf vfprintf vsprintf vsnprintf
		send sendto sendmsg recv recvfrom recvmsg writev readv bind ioctl poll syscall vasprintf scanf fscanf sscanf vsscanf`)
	libraryFolders = wordsOf(`assert csu debug dirent elf io libio malloc misc nptl posix signal stdio-common stdlib string time wcsmbs`)

	// kernelFunctions, less their leading underscores, report errors, allocate, copy, lock or wait for their callers.
	kernelFunctions = wordsOf(`dump_stack* dump_backtrace* show_stack show_regs unwind_backtrace save_stack* stack_trace_* print_report print_address_description print_trailer
		kasan_* asan_* kfence_* kmsan_* msan_* kcsan_* ubsan_* kmemleak_* check_memory_region* check_region_inline instrument_* poison_slab_object unpoison_slab_object
		poison_kmalloc_redzone set_track* create_object object_err slab_err check_bytes_and_report check_object* check_heap_object usercopy_* fortify_*
		warn warn_slowpath* report_bug handle_bug fixup_bug panic vpanic nmi_panic check_panic_on_warn add_taint end_report die die_* oops_end crash_kexec machine_kexec
		no_context bad_area* page_fault* do_page_fault do_user_addr_fault kernelmode_fixup_or_oops async_page_fault do_async_page_fault do_trap do_error_trap do_invalid_op invalid_op
		general_protection do_general_protection exc_* asm_* do_kernel_fault do_translation_fault do_mem_abort el1_* el1h_* stack_chk_fail
		might_sleep might_resched might_fault check_preemption_disabled debug_smp_processor_id schedule_bug lockdep_* lock_acquire lock_release print_circular_bug print_deadlock_bug check_noncircular check_prev_add* check_prevs_add
		check_deadlock validate_chain register_lock_class mark_lock* print_usage_bug spin_bug spin_dump debug_print_object debug_object_* debug_check_no_*
		sched_show_task dump_cpu_task rcu_dump_cpu_stacks rcu_sched_clock_irq rcu_check_callbacks nmi_cpu_backtrace* nmi_trigger_cpumask_backtrace watchdog_timer_fn
		kmalloc* kzalloc* kcalloc* krealloc* kvmalloc* kvzalloc* kmemdup* kstrdup* kstrndup* do_kmalloc* vmalloc* vzalloc* kmem_cache_* slab_* cache_free kfree* kvfree* vfree
		free_to_partial_list free_debug_processing alloc_debug_processing alloc_pages* get_free_pages free_pages
		memcpy* memmove* memset* memcmp memchr bcmp strlen strnlen strcmp strncmp strcpy strncpy strscpy strlcpy sized_strscpy strcat strchr strstr strsep strcasecmp strncasecmp
		string string_nocheck vsnprintf vscnprintf snprintf scnprintf sprintf printk vprintk* copy_to_user copy_from_user copy_user_*
		list_add list_add_* list_del list_del_* refcount_* raw_spin_* raw_read_* raw_write_* do_raw_* spin_lock* spin_unlock* queued_spin_* native_queued_spin_* pv_queued_spin_*
		ticket_spin_* mutex_* down down_* up_read up_write rwsem_* call_rwsem_* osq_lock
		schedule schedule_timeout* schedule_preempt_disabled schedule_hrtimeout* io_schedule* switch_to context_switch cond_resched msleep* wait_for_completion* wait_for_common`)
)

var startUpFunctions = wordsOf(`main LLVMFuzzerTestOneInput do_syscall_* entry_SYSCALL* x64_sys_call system_call* el0_* el0t_* invoke_syscall do_el0_* ret_from_* ret_fast_syscall
	kthread kernel_thread child_rip worker_thread process_one_work process_scheduled_works do_one_initcall do_init_module load_module __do_sys_finit_module __do_sys_init_module`)

// IsStartUp reports whether a frame is one of those that most stacks end in.
func IsStartUp(l finding.Location) bool { return startUpFunctions().has(l.Function) }

// isMachinery reports whether a frame is in code that only ever fails because of its caller.
func isMachinery(l finding.Location) bool {
	if isKernel(l) {
		isInReporter := slices.ContainsFunc([]string{"mm/kasan/", "mm/kfence/", "mm/kmsan/", "mm/slub.c", "mm/slab"}, func(part string) bool { return strings.Contains(l.File, part) })
		return isInReporter || (l.Module == KernelImage || strings.Contains("/"+l.File, "/include/")) && kernelFunctions().has(strings.TrimLeft(l.Function, "_"))
	}
	isLibrarys := libraryFunctions().has(l.Function) || strings.HasPrefix(l.Function, "operator new") || strings.HasPrefix(l.Function, "operator delete")
	if l.File == "" {
		return isLibrarys || runtimeFunctions().has(l.Function) || strings.HasPrefix(l.Function, "__") || l.Module != "" && IsSystemModule(l.Module)
	}
	// Valgrind gives files no directories.
	return runtimeFunctions().has(l.Function) || isLibrarys && !strings.Contains(l.File, "/") || isLibrarySource(filepath.Clean(l.File))
}

// isLibrarySource knows system headers, the sanitizers' sources, and glibc's, whose paths are relative.
func isLibrarySource(path string) bool {
	for _, prefix := range [...]string{"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/local/include/", "/usr/local/lib/", "/usr/src/debug/glibc", "/usr/src/debug/gcc", "syscall-template."} {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	rooted := "/" + path
	for _, part := range [...]string{"/include/c++/", "/compiler-rt/lib/", "/libsanitizer/", "/libstdc++-v3/", "/sysdeps/", "/glibc-", "/m_replacemalloc/", "/vg_replace_"} {
		if strings.Contains(rooted, part) {
			return true
		}
	}
	_, version, _ := strings.Cut(path, "/lib/clang/")
	folder, _, isInFolder := strings.Cut(strings.TrimLeft(path, "./"), "/")
	return version != "" && isDigit(version[0]) || isInFolder && path[0] != '/' && libraryFolders().has(folder)
}
