// Preloaded into a compiler, this stops it before `main`, and forks it for each request.
// `resident.rs` has the other side.
#define _GNU_SOURCE
#include <stdlib.h>
#ifdef __GLIBC__
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// The exit code of a program that could not be run.
enum { NOT_RUN = 127, READY = 0x7a666865 };

typedef int Main(int, char **, char **);
typedef int Start(Main *, int, char **, void *, void *, void *, void *);
static Main *real_main;

// A number, or the words that follow it. The end of the requests is the end of the process.
static void receive(void *to, size_t size) {
  for (ssize_t got; size > 0; to = (char *)to + got, size -= got)
    if ((got = read(0, to, size)) <= 0) _exit(0);
}

static void reply(int number) {
  if (write(1, &number, sizeof number) != sizeof number) _exit(0);
}

// The words are the paths of the three streams, and then the command line.
static int run(char *words, unsigned size) {
  static const int modes[] = {O_RDONLY, O_WRONLY, O_WRONLY | O_APPEND};
  char **argv = calloc(size + 1, sizeof *argv);
  int count = 0;
  for (char *word = words; word < words + size; word += strlen(word) + 1) argv[count++] = word;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int stream = 0; stream < 3; stream++) {
    int file = open(argv[stream], modes[stream]);
    if (file < 0 || dup2(file, stream) < 0) _exit(NOT_RUN);
    close(file);
  }
  return real_main(count - 3, argv + 3, environ);
}

static int serve(int argc, char **argv, char **envp) {
  (void)argc, (void)argv, (void)envp;
  unsetenv("LD_PRELOAD");
  for (int status = READY;;) {
    unsigned size;
    reply(status);
    receive(&size, sizeof size);
    char *words = malloc(size);
    receive(words, size);
    pid_t child = fork();
    if (child == 0) return run(words, size);
    if (child < 0 || waitpid(child, &status, 0) < 0) _exit(0);
    free(words);
  }
}

int __libc_start_main(Main *main, int argc, char **argv, void *a, void *b, void *c, void *d) {
  // For a script, this is its interpreter.
  char *own = realpath("/proc/self/exe", NULL), *wanted = getenv("EHFUZZ_RESIDENT");
  if (!own || !wanted || strcmp(own, wanted) != 0) _exit(0);
  real_main = main;
  return ((Start *)dlsym(RTLD_NEXT, "__libc_start_main"))(serve, argc, argv, a, b, c, d);
}
#endif
