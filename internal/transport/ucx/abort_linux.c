//go:build cgo

// Where UCX emulates put, as over TCP, it aborts if it cannot acknowledge one
// because the sender has died. The rank would crash and share the blame. So a
// thread that aborts within progress is held while the rest of the process
// hears who died, and ends as every other rank does.

#include "worker.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

// The hold outlasts the control channel's limit on silence.
enum { HOLD_SECONDS = 9, EXIT_RUN_FAILED = 3 };

static _Thread_local volatile sig_atomic_t progressing;
static struct sigaction previous;

static void on_abort(int number, siginfo_t *info, void *context) {
	if (progressing) {
		struct timespec left = {.tv_sec = HOLD_SECONDS};
		while (nanosleep(&left, &left) != 0) {
		}
		_exit(EXIT_RUN_FAILED);
	}
	if (previous.sa_flags & SA_SIGINFO) {
		previous.sa_sigaction(number, info, context);
	}
}

static void catch_aborts(void) {
	struct sigaction action = {.sa_sigaction = on_abort, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigfillset(&action.sa_mask);
	sigaction(SIGABRT, &action, &previous);
}

unsigned ct_guarded_progress(ct_worker *worker) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, catch_aborts);
	progressing = 1;
	unsigned events = ct_ucp_worker_progress(worker->ucp);
	progressing = 0;
	return events;
}
