#include "commands/version/features.h"

#include "base/error.h"
#include "base/library.h"

#define OWN_CODE "by perch's own code"
#define WITHOUT_BPF "without loading BPF programs"

typedef struct {
    const char *name, *macro;
    bool is_built;
    const char *library, *program; /* needed at run time */
    const char *means;             /* how perch does it, if not as the name says */
    const char *old_macro;         /* perf 6's */
} BuildFeature;

/* Tools ask about a library to find out whether a capability is there, so each row answers for the
 * capability, whichever library provides it. */
static const BuildFeature features[] = {
    {"aio", "HAVE_AIO_SUPPORT", true, .means = "always, by a thread"},
    {"auxtrace", "HAVE_AUXTRACE_SUPPORT", true},
    {"babeltrace2-ctf-writer", "HAVE_BABELTRACE2_CTF_WRITER_SUPPORT", true, .means = OWN_CODE},
    {"bpf", "HAVE_LIBBPF_SUPPORT", true, .means = WITHOUT_BPF},
    {"bpf_skeletons", "HAVE_BPF_SKEL", true, .means = WITHOUT_BPF},
    {"debuginfod", "HAVE_DEBUGINFOD_SUPPORT", true, DEBUGINFOD_LIBRARY},
    {"dwarf", "HAVE_LIBDW_SUPPORT", true, .old_macro = "HAVE_DWARF_SUPPORT"},
    {"dwarf_getlocations", "HAVE_LIBDW_SUPPORT", true,
     .old_macro = "HAVE_DWARF_GETLOCATIONS_SUPPORT"},
    {"dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", true},
    {"get_cpuid", "HAVE_AUXTRACE_SUPPORT", true},
    {"glibc", "HAVE_GLIBC_SUPPORT", true},
    {"libarchive", "HAVE_LIBARCHIVE_SUPPORT", true, ARCHIVE_LIBRARY},
    {"libaudit", "HAVE_LIBAUDIT_SUPPORT", true, SECCOMP_LIBRARY, .means = "by libseccomp"},
    {"libbfd", "HAVE_LIBBFD_SUPPORT"},
    {"libbpf-strings", "HAVE_LIBBPF_STRINGS_SUPPORT"},
    {"libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", true, .program = "objdump", .means = "by objdump"},
    {"libcrypto", "HAVE_LIBCRYPTO_SUPPORT", true, .means = OWN_CODE},
    {"libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT", true},
    {"libelf", "HAVE_LIBELF_SUPPORT", true},
    {"libipt", "HAVE_LIBIPT_SUPPORT", HAS_LIBIPT, IPT_LIBRARY},
    {"libLLVM", "HAVE_LIBLLVM_SUPPORT", true, .program = "objdump", .means = "by objdump"},
    {"libnuma", "HAVE_LIBNUMA_SUPPORT"},
    {"libopencsd", "HAVE_CSTRACE_SUPPORT", HAS_OPENCSD, OPENCSD_LIBRARY},
    {"libperl", "HAVE_LIBPERL_SUPPORT", true, .program = "perl"},
    {"libpfm4", "HAVE_LIBPFM", true, PFM_LIBRARY},
    {"libpython", "HAVE_LIBPYTHON_SUPPORT", true, .program = "python3"},
    {"libslang", "HAVE_SLANG_SUPPORT", true, .means = "by ncurses"},
    {"libtraceevent", "HAVE_LIBTRACEEVENT", true},
    {"libunwind", "HAVE_LIBUNWIND_SUPPORT", true, .means = OWN_CODE},
    {"lzma", "HAVE_LZMA_SUPPORT", true},
    {"numa_num_possible_cpus", "HAVE_LIBNUMA_SUPPORT"},
    {"rust", "HAVE_RUST_SUPPORT"},
    {"syscall_table", "HAVE_SYSCALL_TABLE_SUPPORT", true, SECCOMP_LIBRARY},
    {"zlib", "HAVE_ZLIB_SUPPORT", true, .means = "by libdeflate"},
    {"zstd", "HAVE_ZSTD_SUPPORT", true},
    {"zydis", "HAVE_ZYDIS_SUPPORT", HAS_ZYDIS, ZYDIS_LIBRARY},
};

static bool write_feature(const BuildFeature *feature, GString *out)
{
    g_autofree char *program = feature->program ? g_find_program_in_path(feature->program) : NULL;
    const char *missing = feature->library && !library_load(feature->library) ? feature->library
                          : program                                           ? NULL
                                                                              : feature->program;
    const bool is_on = feature->is_built && !missing;
    g_string_append_printf(out, "%22s: [ %s ]  # %s", feature->name, is_on ? "on " : "OFF",
                           feature->macro);
    if (missing)
        g_string_append_printf(out, " ( tip: install %s )", missing);
    else if (feature->means)
        g_string_append_printf(out, " ( %s )", feature->means);
    g_string_append_c(out, '\n');
    return is_on;
}

void features_write(GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        write_feature(&features[i], out);
}

static bool is_called(const BuildFeature *feature, const char *name)
{
    return g_ascii_strcasecmp(name, feature->name) == 0 ||
           g_ascii_strcasecmp(name, feature->macro) == 0 ||
           (feature->old_macro && g_ascii_strcasecmp(name, feature->old_macro) == 0);
}

bool feature_check(const char *name, GString *out, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        if (is_called(&features[i], name))
            return write_feature(&features[i], out);
    return fail(error, ERROR_NOT_FOUND,
                "unknown feature '%s' (see 'perch version --build-options')", name);
}
