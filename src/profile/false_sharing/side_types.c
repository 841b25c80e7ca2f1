#include "profile/false_sharing/side_types.h"

static DataAccess access_of(const Sharing *sharing, const Tally *tally)
{
    return sampled_data_access(profile_place(sharing->profile, tally->place),
                               profile_event(sharing->profile, tally), tally->named_access);
}

DataAccess sharing_side_access(const Sharing *sharing, const SharingSide *side)
{
    FOR_EACH_POINTER(Tally, tally, side->tallies) {
        const DataAccess access = access_of(sharing, tally);
        if (access.type)
            return access;
    }
    return (DataAccess){0};
}

bool sharing_line_needs_types(const Sharing *sharing, const SharedLine *line)
{
    FOR_EACH(SharingSide, side, line->sides)
        if (!side->tally->named_access->variable && sharing_side_access(sharing, side).type)
            return true;
    return false;
}
