/* Preloaded into a build's programs where ptrace is refused. Each one waits at
 * its start until memward has read its command line from /proc. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_VARIABLE "MEMWARD_CAPTURE_SOCKET"

__attribute__((constructor)) static void announce(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const char *name = getenv(SOCKET_VARIABLE);
  if (!name || strlen(name) >= sizeof address.sun_path)
    return;
  memcpy(address.sun_path + 1, name, strlen(name)); /* an abstract address */
  socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);

  int saved_errno = errno;
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd >= 0) {
    char watch_children = 1;
    if (connect(fd, (struct sockaddr *)&address, size) == 0)
      while (read(fd, &watch_children, 1) < 0 && errno == EINTR) {
      }
    if (!watch_children)
      unsetenv(SOCKET_VARIABLE);
    close(fd);
  }
  errno = saved_errno;
}
