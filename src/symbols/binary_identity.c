#include "symbols/binary_identity.h"

BuildId binary_identity_key(const BinaryIdentity *identity)
{
    g_autofree char *text =
        g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s%s", identity->device,
                        identity->inode, identity->generation, identity->pid, identity->path,
                        build_id_text(&identity->build_id).hex);
    return build_id_stand_in(bytes_of_string(text));
}

char *binary_stand_in_path(const BinaryIdentity *identity)
{
    const BuildId key = binary_identity_key(identity);
    return g_strconcat(STAND_IN_PREFIX, build_id_text(&key).hex, "]", NULL);
}
