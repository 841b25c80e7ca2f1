#include "record/recording_folder.h"

#include "base/file/file.h"
#include "base/text.h"
#include "perfdata/abi.h"
#include "perfdata/io/input_file.h"

#include <fcntl.h>

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_data_file(const char *name)
{
    const char *number = g_str_has_prefix(name, "data.") ? name + strlen("data.") : "";
    return str_equal(name, RECORDING_FOLDER_DATA) ||
           (*number && !number[strspn(number, G_CSET_DIGITS)]);
}

static bool is_kernel_file(const char *name)
{
    return text_list_has("kcore kallsyms modules", " ", name);
}

static bool has_only_kernel_files(int folder)
{
    auto_fd kernel = open_folder(folder, KCORE_FOLDER);
    g_autoptr(GPtrArray) names = file_list(kernel, ".");
    FOR_EACH_POINTER(char, name, names)
        if (!is_kernel_file(name))
            return false;
    return kernel >= 0;
}

static bool starts_as_recording(int folder)
{
    auto_fd data =
        openat(folder, RECORDING_FOLDER_DATA, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    u64 magic;
    return pread(data, &magic, sizeof magic, 0) == sizeof magic &&
           (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC));
}

bool recording_folder_is(const char *path)
{
    auto_fd folder = open_folder(AT_FDCWD, path);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0 || !file_owner_is_caller(&status) ||
        !starts_as_recording(folder))
        return false;
    g_autoptr(GPtrArray) names = file_list(folder, ".");
    FOR_EACH_POINTER(char, name, names)
        if (str_equal(name, KCORE_FOLDER) ? !has_only_kernel_files(folder) : !is_data_file(name))
            return false;
    return true;
}

static void remove_files(int folder, bool (*is_wanted)(const char *name))
{
    g_autoptr(GPtrArray) names = file_list(folder, ".");
    FOR_EACH_POINTER(char, name, names)
        if (is_wanted(name))
            unlinkat(folder, name, 0);
}

void recording_folder_remove(const char *path)
{
    auto_fd folder = open_folder(AT_FDCWD, path);
    auto_fd kernel = open_folder(folder, KCORE_FOLDER);
    remove_files(kernel, is_kernel_file);
    unlinkat(folder, KCORE_FOLDER, AT_REMOVEDIR);
    remove_files(folder, is_data_file);
    rmdir(path);
}
