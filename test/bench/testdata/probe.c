// The child of every init under measurement. It is in C and static so that its
// own start adds as little as possible to the figures.
//
// It writes a report to the FIFO "reports" in $PROBE_DIR when it starts, and:
//   on USR1  reports when the signal came
//   on USR2  notes the time in the file "exit" there, and exits 1
//   on ALRM  makes 1,000 orphans, and reports once they have been reaped
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct report {
	int64_t pid, at, last_exit;
};

// In memory, so that noting an exit neither makes a system call nor wakes anyone.
static volatile struct {
	int64_t exit;
	pid_t orphan;
} *shared;

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void report(int fifo, int64_t at) {
	struct report r = {getpid(), at, shared->exit};
	if (write(fifo, &r, sizeof r) != sizeof r) err(2, "cannot report");
}

static void make_orphan(void) {
	pid_t parent = fork();
	if (parent == 0) {
		pid_t orphan = vfork();
		if (orphan == 0) _exit(0);
		shared->orphan = orphan;
		_exit(orphan < 0);
	}
	int status;
	if (parent < 0 || waitpid(parent, &status, 0) < 0 || status != 0) errx(2, "cannot make an orphan");
}

int main(void) {
	int64_t started = now();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigset_t orders;
	sigemptyset(&orders);
	sigaddset(&orders, SIGUSR1);
	sigaddset(&orders, SIGUSR2);
	sigaddset(&orders, SIGALRM);
	sigprocmask(SIG_BLOCK, &orders, NULL);

	const char *dir = getenv("PROBE_DIR");
	if (!dir || chdir(dir) < 0) errx(2, "cannot enter PROBE_DIR");
	int fifo = open("reports", O_WRONLY);
	shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, open("exit", O_RDWR), 0);
	if (fifo < 0 || shared == MAP_FAILED) err(2, "cannot open the files in PROBE_DIR");
	report(fifo, started);

	for (;;) {
		switch (sigwaitinfo(&orders, NULL)) {
		case SIGUSR1:
			report(fifo, now());
			break;
		case SIGUSR2:
			shared->exit = 0; // takes the page fault first
			shared->exit = now();
			_exit(1);
		case SIGALRM:
			for (int i = 0; i < 1000; i++) make_orphan();
			while (kill(shared->orphan, 0) == 0) usleep(100);
			report(fifo, now());
		}
	}
}
