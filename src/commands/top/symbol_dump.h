/* top --dump-symtab. */
#pragma once

#include "profile/collect/profile.h"
#include "ui/terminal.h"

/* Lists the functions in the profile by binary, with the addresses that its symbols give them. */
void symbol_dump_print(const Profile *profile, Terminal *terminal);
