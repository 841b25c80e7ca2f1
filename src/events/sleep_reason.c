#include "events/sleep_reason.h"

#include "base/text.h"

static SleepReason find(const char *const globs[SLEEP_REASONS], const char *name)
{
    for (SleepReason reason = 0; reason < SLEEP_REASONS; reason++)
        if (globs[reason] && text_matches_any(name, globs[reason]))
            return reason;
    return SLEEP_UNKNOWN;
}

SleepReason sleep_reason_of_kernel_function(const char *name)
{
    static const char *const globs[SLEEP_REASONS] = {
        [SLEEP_FUTEX] = "*futex*",
        [SLEEP_KERNEL_LOCK] = "rwsem_down_* __mutex_lock* *locks_lock_inode_wait* fcntl_setlk*",
        [SLEEP_DISK] = ("io_schedule* folio_wait_* wait_on_page_* submit_bio_wait blk_* jbd2_* "
                        "balance_dirty_pages* wait_transaction_locked xlog_* vfs_fsync* "
                        "wb_wait_for_completion *_dio_* read_events ?jbd2?"),
        [SLEEP_NETWORK] =
            "sk_* tcp_* inet_* unix_* sock_* __skb_wait_* rpc_wait_* ?sunrpc? ?ipv6? ?unix?",
        [SLEEP_PIPE] = "*pipe_read *pipe_write pipe_wait* fifo_open wait_for_partner",
        [SLEEP_TERMINAL] = "n_tty_* tty_*",
        [SLEEP_TIMER] = "*nanosleep*",
        [SLEEP_CHILD] = "do_wait kernel_clone",
        [SLEEP_SIGNAL] = "*sigsuspend* *sigtimedwait* signalfd_*",
        [SLEEP_POLL] = ("ep_poll do_epoll_wait do_sys_poll do_select poll_schedule_timeout* "
                        "io_cqring_wait"),
    };
    return find(globs, name);
}

SleepReason sleep_reason_of_call(const char *name)
{
    static const char *const globs[SLEEP_REASONS] = {
        [SLEEP_FUTEX] = "*futex* *lll_lock_wait* *pthread_cond_* *pthread_mutex_* *sem_*wait*",
        [SLEEP_KERNEL_LOCK] = "flock",
        [SLEEP_DISK] = "*fsync *fdatasync sync syncfs msync sync_file_range io_*getevents",
        [SLEEP_NETWORK] = ("*accept *accept4 *connect *recv *recvfrom *recvmsg *recvmmsg *send "
                           "*sendto *sendmsg *sendmmsg"),
        [SLEEP_TIMER] = "*nanosleep* *usleep",
        [SLEEP_CHILD] = "*wait4 *waitid *waitpid *vfork",
        [SLEEP_SIGNAL] = "*sigsuspend *sigtimedwait* *pause",
        [SLEEP_POLL] = "*epoll_wait *epoll_pwait* *poll *select *pselect6",
    };
    return find(globs, name);
}
