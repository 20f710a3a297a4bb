package model

import (
	"math"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

func posixModels() []Model {
	status, descriptor := yields(expr.Choice, -1, 0), yields(expr.Choice, -1, math.MaxInt32)
	return append(characterModels(), []Model{
		{"exit _exit _Exit quick_exit abort __assert_fail __assert_perror_fail __stack_chk_fail pthread_exit " +
			"longjmp _longjmp siglongjmp __longjmp_chk", "!", nil},
		{"puts", "s", nil},
		{"perror system", "z", nil},
		{"fputs fputs_unlocked", "sp", nil},
		{"fputws", "up", nil},
		{"putchar putchar_unlocked putwchar fflush fflush_unlocked srand srandom srand48 sleep usleep alarm raise kill " +
			"isatty umask getpid getppid getuid geteuid getgid getegid clock difftime sysconf getpagesize fork " +
			"strerror strsignal localeconv nl_langinfo __ctype_get_mb_cur_max sched_yield pthread_self closelog " +
			"lseek ffs towupper towlower iswalpha iswdigit iswalnum iswspace iswupper iswlower iswprint iswpunct " +
			"iswxdigit iswcntrl iswgraph iswblank iswctype wcwidth btowc wctob mbsinit inet_ntoa gai_strerror", "", nil},
		{"sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 log log2 log10 pow sqrt cbrt hypot floor ceil round " +
			"trunc fmod fabs ldexp rint lround lrint fmin fmax sinf cosf expf logf powf sqrtf floorf ceilf fabsf fmodf", "", nil},
		{"frexp modf frexpl", "-w", nil},
		{"fputc putc putc_unlocked fputc_unlocked _IO_putc ungetc fputwc putwc", "-p", nil},
		{"feof ferror clearerr fileno ftell ftello rewind flockfile funlockfile feof_unlocked ferror_unlocked " +
			"clearerr_unlocked fileno_unlocked __overflow __fpending readdir dirfd", "p", nil},
		{"fseek fseeko fsetpos", "p", status},
		{"fgetpos", "pw", status},
		{"setbuf setvbuf", "pk", nil},
		{"freopen", "zsk", nil},
		{"fnmatch", "ss", nil},
		{"inet_addr gethostbyname getpwnam getgrnam unsetenv dlopen wctype", "z", nil},
		{"setenv", "ss", status},
		{"putenv openlog", "k", nil},
		{"setlocale dlsym", "-z", nil},
		{"textdomain bindtextdomain", "zz", nil},
		// A translation has the same conversions as its message, which can therefore stand for it.
		{"gettext ngettext", "A", returnsArg(0)},
		{"dgettext dcgettext dngettext dcngettext", "-A", returnsArg(1)},
		{"open creat", "s", descriptor},
		{"openat", "-s", descriptor},
		{"mkstemp", "w", descriptor},
		{"socket dup dup2 epoll_create epoll_create1", "", descriptor},
		{"accept accept4", "-oo", descriptor},
		{"close listen shutdown fsync fdatasync ftruncate fchmod fchown setuid setgid flock", "", status},
		{"unlink remove rmdir mkdir chdir access chmod chown truncate mkfifo", "s", status},
		{"rename link symlink", "ss", status},
		{"utime utimes", "s", status},
		{"execv execvp execve execl execlp", "s", returns(-1)},
		{"stat lstat statfs statvfs", "sw", status},
		{"fstat clock_gettime getrusage getrlimit tcgetattr", "-w", status},
		{"fstatat", "-sw", status},
		{"bind connect setrlimit", "-p", status},
		{"setsockopt tcsetattr", "", status},
		{"getsockopt", "---ww", status},
		{"getsockname getpeername", "-ww", status},
		{"pipe pipe2 uname sigemptyset sigfillset sigaddset sigdelset", "w", status},
		{"gettimeofday", "oo", status},
		{"sigprocmask pthread_sigmask", "--o", status},
		{"nanosleep", "po", status},
		{"time wait times tmpnam", "o", nil},
		{"waitpid", "-o", nil},
		{"mktime timegm poll", "w", nil},
		{"select", "-oooo", nil},
		{"localtime gmtime ctime asctime", "p", nil},
		{"localtime_r gmtime_r ctime_r", "pw", nil},
		{"ioctl fcntl", "--k", nil},
		{"strftime", "W-sp", fillsBuffer(0, 1)},
		{"gethostname", "W", fillsBuffer(0, 1)},
		{"strerror_r __xpg_strerror_r", "-W", fillsBuffer(1, 2)},
		{"inet_ntop", "-pW", fillsBuffer(2, 3)},
		{"inet_pton", "-sw", nil},
		{"mbrtowc mbtowc wcrtomb wctomb", "o--o", nil},
		{"qsort", "W", sort},
		{"bsearch", "-K", func(c *Call) { c.Expose(c.arg(1), heap.Escaped, nil) }},
		{"signal atexit at_quick_exit", "", nil},
		{"sigaction", "--o", status},
		{"mmap munmap mprotect madvise", "", nil},
		{"pthread_mutex_init pthread_mutex_destroy pthread_mutex_trylock pthread_mutex_unlock pthread_cond_init " +
			"pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast pthread_rwlock_unlock", "p", nil},
		{"pthread_mutex_lock pthread_rwlock_rdlock pthread_rwlock_wrlock", "p", returns(0)},
		{"pthread_create", "w-ck", nil},
		{"htons ntohs", "", swapBytes(2)},
		{"htonl ntohl", "", swapBytes(4)},
		{"abs labs llabs imaxabs llvm.abs.", "", func(c *Call) {
			c.Result = c.Pool.Ite(c.Pool.Negative(c.arg(0)), c.Pool.Times(c.arg(0), -1), c.arg(0))
		}},
	}...)
}

func characterModels() []Model {
	address := func(b heap.Builtin) func(*Call) { return func(c *Call) { c.Result = c.Builtin(b) } }
	mapped := func(b heap.Builtin) func(*Call) { return func(c *Call) { c.Result = c.Character(b, c.arg(0)) } }
	class := func(bit int64) func(*Call) {
		return func(c *Call) {
			c.Result = c.Pool.Binary(expr.And, c.Character(heap.ClassTable, c.arg(0)), c.number(bit))
		}
	}
	return []Model{
		{"__errno_location", "", address(heap.Errno)},
		{"__ctype_b_loc", "", address(heap.ClassPointer)},
		{"__ctype_tolower_loc", "", address(heap.LowerPointer)},
		{"__ctype_toupper_loc", "", address(heap.UpperPointer)},
		{"tolower", "", mapped(heap.LowerTable)},
		{"toupper", "", mapped(heap.UpperTable)},
		{"isalnum", "", class(heap.IsAlnum)},
		{"isalpha", "", class(heap.IsAlpha)},
		{"isblank", "", class(heap.IsBlank)},
		{"iscntrl", "", class(heap.IsCntrl)},
		{"isdigit", "", class(heap.IsDigit)},
		{"isgraph", "", class(heap.IsGraph)},
		{"islower", "", class(heap.IsLower)},
		{"isprint", "", class(heap.IsPrint)},
		{"ispunct", "", class(heap.IsPunct)},
		{"isspace", "", class(heap.IsSpace)},
		{"isupper", "", class(heap.IsUpper)},
		{"isxdigit", "", class(heap.IsXDigit)},
	}
}

// fillsBuffer writes text of unknown length to a buffer whose size is another argument.
func fillsBuffer(buffer, size int) func(*Call) {
	return func(c *Call) {
		c.write(buffer, c.arg(size), 1)
		c.Write(c.arg(buffer), heap.Span{Kind: heap.Scrambled, Origin: expr.Havoc, Length: c.arg(size)})
	}
}

func sort(c *Call) {
	length := c.Pool.Binary(expr.Mul, c.arg(1), c.arg(2))
	c.write(0, length, 1)
	c.Write(c.arg(0), heap.Span{Kind: heap.Scrambled, Origin: expr.Havoc, Length: length})
}

func swapBytes(size int64) func(*Call) {
	return func(c *Call) {
		swapped := c.number(0)
		for i := range size {
			part := c.Pool.Unsigned(c.Pool.Binary(expr.AShr, c.arg(0), c.number(8*i)), 8)
			swapped = c.Pool.AddScaled(swapped, part, 1<<(8*(size-1-i)))
		}
		c.Result = c.Pool.Wrap(swapped, 8*size)
	}
}
