#include "events/syscalls/syscall_values.h"

#include "base/text.h"

#include <errno.h>

enum { USUAL = ABI_GENERIC | ABI_ARM | ABI_POWER, EVERY = USUAL | ABI_OTHER };

#define ALL_BITS 0xffffffff
#define OPEN_FLAGS(varying)                                             \
    "0x40=CREAT EXCL NOCTTY TRUNC APPEND NONBLOCK DSYNC ASYNC " varying \
    " NOATIME CLOEXEC SYNC PATH TMPFILE 1=WRONLY RDWR"
#define MAP_FLAGS(varying) \
    "0x10=FIXED ANONYMOUS " varying " 0x8000=POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE"
#define SIGNALS                                                                                 \
    "1=HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT " \
    "STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
#define POLL_EVENTS "IN PRI OUT ERR HUP NVAL RDNORM RDBAND WRNORM WRBAND MSG 0x2000=RDHUP"
#define DESCRIPTOR_FLAGS "0x800=NONBLOCK 0x80000=CLOEXEC"

/* The bits of `mask` hold one of the choices, and the other bits are flags. Without a "VALUE=",
 * choices count up from 0, and flags double from 1. A name after "^" takes no prefix. */
static const struct ConstantSource {
    const char *name, *prefix;
    unsigned abis;
    u32 mask;
    const char *choices, *flags;
} sources[] = {
    {"access", "", EVERY, 0, "F", "X W R"},
    {"action", "SA_", USUAL, 0, "",
     "0x4000000=RESTORER ONSTACK RESTART INTERRUPT NODEFER RESETHAND 4=SIGINFO 1=NOCLDSTOP "
     "NOCLDWAIT"},
    {"arch_prctl", "ARCH_", EVERY, ALL_BITS,
     "0x1001=SET_GS SET_FS GET_FS GET_GS 0x1011=GET_CPUID SET_CPUID"},
    {"at", "AT_", EVERY, 0, "",
     "0x100=SYMLINK_NOFOLLOW REMOVEDIR SYMLINK_FOLLOW NO_AUTOMOUNT EMPTY_PATH STATX_FORCE_SYNC "
     "STATX_DONT_SYNC RECURSIVE"},
    {"at_access", "AT_", EVERY, 0, "", "0x100=SYMLINK_NOFOLLOW EACCESS 0x1000=EMPTY_PATH"},
    {"clock", "CLOCK_", EVERY, ALL_BITS,
     "REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW REALTIME_COARSE "
     "MONOTONIC_COARSE BOOTTIME REALTIME_ALARM BOOTTIME_ALARM 11=TAI"},
    {"clone", "CLONE_", USUAL, 0xff, "17=^SIGCHLD 0x80=NEWTIME",
     "0x100=VM FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS SYSVSEM SETTLS "
     "PARENT_SETTID CHILD_CLEARTID DETACHED UNTRACED CHILD_SETTID NEWCGROUP NEWUTS NEWIPC NEWUSER "
     "NEWPID NEWNET IO"},
    {"descriptor", "O_", USUAL, 0, "", DESCRIPTOR_FLAGS},
    {"epoll", "EPOLL_CTL_", EVERY, ALL_BITS, "1=ADD DEL MOD"},
    {"epoll_events", "EPOLL", USUAL, 0, "", POLL_EVENTS " 0x10000000=EXCLUSIVE WAKEUP ONESHOT ET"},
    {"fadvise", "POSIX_FADV_", USUAL, ALL_BITS,
     "NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED NOREUSE"},
    {"family", "AF_", EVERY, ALL_BITS,
     "UNSPEC LOCAL INET 10=INET6 15=KEY NETLINK PACKET 21=RDS 29=CAN TIPC BLUETOOTH 38=ALG NFC "
     "VSOCK 44=XDP"},
    {"fcntl", "F_", USUAL, ALL_BITS,
     "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG GETLK64 SETLK64 "
     "SETLKW64 SETOWN_EX GETOWN_EX 36=OFD_GETLK OFD_SETLK OFD_SETLKW 1024=SETLEASE GETLEASE NOTIFY "
     "1030=DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS"},
    {"file_type", "S_", EVERY, 0xf000,
     "0x1000=IFIFO 0x2000=IFCHR 0x4000=IFDIR 0x6000=IFBLK 0x8000=IFREG 0xa000=IFLNK 0xc000=IFSOCK",
     "0x800=ISUID 0x400=ISGID 0x200=ISVTX"},
    {"flock", "LOCK_", EVERY, 0, "", "SH EX NB UN"},
    {"futex", "FUTEX_", EVERY, 0x7f,
     "WAIT WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET "
     "WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2",
     "0x80=PRIVATE_FLAG CLOCK_REALTIME"},
    {"ioctl", "", ABI_GENERIC | ABI_ARM, ALL_BITS,
     "0x5401=TCGETS TCSETS TCSETSW TCSETSF 0x540b=TCFLSH 0x540e=TIOCSCTTY TIOCGPGRP TIOCSPGRP "
     "TIOCOUTQ TIOCSTI TIOCGWINSZ TIOCSWINSZ 0x541b=FIONREAD 0x5421=FIONBIO TIOCNOTTY "
     "0x5450=FIONCLEX FIOCLEX FIOASYNC 0x40049409=FICLONE 0x802c542a=TCGETS2"},
    {"landlock_rule", "", EVERY, ALL_BITS, "1=LANDLOCK_RULE_PATH_BENEATH LANDLOCK_RULE_NET_PORT"},
    {"madvise", "MADV_", USUAL, ALL_BITS,
     "NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED 8=FREE REMOVE DONTFORK DOFORK MERGEABLE "
     "UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK KEEPONFORK COLD PAGEOUT "
     "POPULATE_READ POPULATE_WRITE DONTNEED_LOCKED COLLAPSE 102=GUARD_INSTALL GUARD_REMOVE"},
    {"map", "MAP_", ABI_GENERIC | ABI_ARM, 0xf, "1=SHARED PRIVATE SHARED_VALIDATE 8=DROPPABLE",
     MAP_FLAGS("32BIT 0x100=GROWSDOWN 0x800=DENYWRITE EXECUTABLE LOCKED NORESERVE")},
    {"map", "MAP_", ABI_POWER, 0xf, "1=SHARED PRIVATE SHARED_VALIDATE 8=DROPPABLE",
     MAP_FLAGS("NORESERVE LOCKED GROWSDOWN 0x800=DENYWRITE EXECUTABLE")},
    {"memfd", "MFD_", EVERY, 0, "", "CLOEXEC ALLOW_SEALING HUGETLB NOEXEC_SEAL EXEC"},
    {"message", "MSG_", EVERY, 0, "",
     "OOB PEEK DONTROUTE CTRUNC PROBE TRUNC DONTWAIT EOR WAITALL FIN SYN CONFIRM RST ERRQUEUE "
     "NOSIGNAL MORE WAITFORONE 0x4000000=ZEROCOPY 0x20000000=FASTOPEN CMSG_CLOEXEC"},
    {"mode", "S_", EVERY, 0170000,
     "010000=IFIFO 020000=IFCHR 040000=IFDIR 060000=IFBLK 0100000=IFREG 0140000=IFSOCK",
     "0777=IRWXUGO 0444=IRUGO 0222=IWUGO 0111=IXUGO 04000=ISUID 02000=ISGID 01000=ISVTX 0700=IRWXU "
     "0400=IRUSR 0200=IWUSR 0100=IXUSR 070=IRWXG 040=IRGRP 020=IWGRP 010=IXGRP 07=IRWXO 04=IROTH "
     "02=IWOTH 01=IXOTH"},
    {"mount", "MS_", EVERY, 0, "",
     "RDONLY NOSUID NODEV NOEXEC SYNCHRONOUS REMOUNT MANDLOCK DIRSYNC NOSYMFOLLOW 0x400=NOATIME "
     "NODIRATIME BIND MOVE REC SILENT POSIXACL UNBINDABLE PRIVATE SLAVE SHARED RELATIME "
     "0x1000000=STRICTATIME LAZYTIME"},
    {"msync", "MS_", USUAL, 0, "", "ASYNC INVALIDATE SYNC"},
    {"open", "O_", ABI_GENERIC, 3, "RDONLY", OPEN_FLAGS("DIRECT LARGEFILE DIRECTORY NOFOLLOW")},
    {"open", "O_", ABI_ARM, 3, "RDONLY", OPEN_FLAGS("DIRECTORY NOFOLLOW DIRECT LARGEFILE")},
    {"open", "O_", ABI_POWER, 3, "RDONLY", OPEN_FLAGS("DIRECTORY NOFOLLOW LARGEFILE DIRECT")},
    {"policy", "SCHED_", EVERY, 0xff, "NORMAL FIFO RR BATCH 5=IDLE DEADLINE EXT",
     "0x40000000=RESET_ON_FORK"},
    {"poll_events", "POLL", USUAL, 0, "", POLL_EVENTS},
    {"prctl", "PR_", EVERY, ALL_BITS,
     "1=SET_PDEATHSIG GET_PDEATHSIG GET_DUMPABLE SET_DUMPABLE 7=GET_KEEPCAPS SET_KEEPCAPS "
     "15=SET_NAME GET_NAME 21=GET_SECCOMP SET_SECCOMP CAPBSET_READ CAPBSET_DROP 27=GET_SECUREBITS "
     "SET_SECUREBITS SET_TIMERSLACK GET_TIMERSLACK 35=SET_MM SET_CHILD_SUBREAPER "
     "GET_CHILD_SUBREAPER SET_NO_NEW_PRIVS GET_NO_NEW_PRIVS GET_TID_ADDRESS SET_THP_DISABLE "
     "GET_THP_DISABLE 47=CAP_AMBIENT 0x53564d41=SET_VMA 0x59616d61=SET_PTRACER"},
    {"protection", "PROT_", EVERY, 0, "NONE", "READ WRITE EXEC 0x1000000=GROWSDOWN GROWSUP"},
    {"random", "GRND_", EVERY, 0, "", "NONBLOCK RANDOM INSECURE"},
    {"remap", "MREMAP_", EVERY, 0, "", "MAYMOVE FIXED DONTUNMAP"},
    {"rename", "RENAME_", EVERY, 0, "", "NOREPLACE EXCHANGE WHITEOUT"},
    {"resource", "RLIMIT_", USUAL, ALL_BITS,
     "CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE RTPRIO "
     "RTTIME"},
    {"shutdown", "SHUT_", EVERY, ALL_BITS, "RD WR RDWR"},
    {"sigmask", "SIG_", USUAL, ALL_BITS, "BLOCK UNBLOCK SETMASK"},
    {"signal", "SIG", USUAL, ALL_BITS, SIGNALS},
    {"socket", "SOCK_", USUAL, 0xf, "1=STREAM DGRAM RAW RDM SEQPACKET DCCP 10=PACKET",
     DESCRIPTOR_FLAGS},
    {"stack", "SS_", USUAL, 0, "", "ONSTACK DISABLE 0x80000000=AUTODISARM"},
    {"timer", "TIMER_", EVERY, 0, "", "ABSTIME"},
    {"wait", "W", EVERY, 0, "",
     "NOHANG UNTRACED EXITED CONTINUED 0x1000000=NOWAIT 0x20000000=^NOTHREAD ^ALL ^CLONE"},
    {"whence", "SEEK_", EVERY, ALL_BITS, "SET CUR END DATA HOLE"},
};

typedef struct {
    u32 value;
    const char *name; /* NULL ends a list */
} NamedConstant;

struct ConstantSet {
    const char *prefix;
    u32 mask;
    const NamedConstant *choices, *flags;
};

static const NamedConstant *parse_constants(const char *text, bool are_flags, Arena *arena)
{
    g_auto(GStrv) items = g_strsplit(text ?: "", " ", -1);
    NamedConstant *constants = arena_new(arena, NamedConstant, g_strv_length(items) + 1);
    u32 value = are_flags;
    for (size_t i = 0; items[i]; i++, value = are_flags ? 2 * value : value + 1) {
        const char *equals = strchr(items[i], '='), *name = equals ? equals + 1 : items[i];
        value = equals ? (u32)g_ascii_strtoull(items[i], NULL, 0) : value;
        constants[i] = (NamedConstant){.value = value, .name = arena_strdup(arena, name)};
    }
    return constants;
}

const ConstantSet *constant_set_new(const char *name, SyscallAbi abi, Arena *arena)
{
    for (const struct ConstantSource *source = sources; source < sources + G_N_ELEMENTS(sources);
         source++)
        if (source->abis & abi && str_equal(source->name, name))
            return arena_copy(
                arena,
                &(ConstantSet){.prefix = source->prefix,
                               .mask = source->mask,
                               .choices = parse_constants(source->choices, false, arena),
                               .flags = parse_constants(source->flags, true, arena)},
                sizeof(ConstantSet));
    return NULL;
}

bool constant_set_names_zero(const ConstantSet *set)
{
    return set->choices->name && !set->choices->value;
}

static void write_name(const char *prefix, const char *word, size_t start, GString *out)
{
    if (out->len > start)
        text_char(out, '|');
    text_add(out, *word == '^' ? "" : prefix);
    text_add(out, word + (*word == '^'));
}

void constant_set_write(const ConstantSet *set, u64 value, bool with_prefix, GString *out)
{
    const char *prefix = with_prefix ? set->prefix : "";
    const size_t start = out->len;
    /* With no mask, the one choice is the name for no flags. */
    const u64 mask = set->mask ?: ALL_BITS;
    for (const NamedConstant *choice = set->choices; choice->name && out->len == start; choice++) {
        if ((value & mask) == choice->value) {
            write_name(prefix, choice->name, start, out);
            value &= ~mask;
        }
    }
    for (const NamedConstant *flag = set->flags; flag->name; flag++) {
        if ((value & flag->value) != flag->value)
            continue;
        write_name(prefix, flag->name, start, out);
        value &= ~(u64)flag->value;
    }
    if (value || out->len == start) {
        write_name("", value ? "0x" : "", start, out);
        text_hex(out, value, 0);
    }
}

/* The kernel's internal errnos, which it turns into a restart of the call or into EINTR. */
static const char *restart_name(u32 number)
{
    static const char *const names[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", NULL,
                                        "ERESTART_RESTARTBLOCK"};
    enum { FIRST = 512 };
    return number - FIRST < G_N_ELEMENTS(names) ? names[number - FIRST] : NULL;
}

static bool matches_host_errno(u32 number, SyscallAbi abi)
{
    return abi != ABI_OTHER || number <= ERANGE;
}

const char *errno_name(u32 number, SyscallAbi abi)
{
    return restart_name(number)
               ?: matches_host_errno(number, abi) ? strerrorname_np((int)number)
                                                  : NULL;
}

const char *errno_description(u32 number, SyscallAbi abi)
{
    return restart_name(number)              ? "Interrupted by a signal"
           : matches_host_errno(number, abi) ? strerrordesc_np((int)number)
                                             : NULL;
}
