#include "core/learn/allowance.h"

#include "core/learn/ballots.h"

#define SETS 4096
#define WAYS 8

typedef struct {
    guint32 tag;
    guint16 day, taken;
} Account;

struct WpAllowance {
    guint16 most_a_day;
    Account sets[SETS][WAYS];
};

WpAllowance *wp_allowance_new(guint16 most_a_day) {
    WpAllowance *allowance = g_new0(WpAllowance, 1);
    allowance->most_a_day = most_a_day;
    return allowance;
}

void wp_allowance_free(WpAllowance *allowance) {
    g_free(allowance);
}

static guint taken_on(const Account *account, guint16 day) {
    return account->day == day ? account->taken : 0;
}

static Account *account_of(WpAllowance *allowance, const WpEvent *event) {
    guint16 day = (guint16)wp_day_of(event->time);
    guint64 key = wp_ballot_key(wp_event_voter(event), 0, 0, day);
    guint32 tag = (guint32)(key >> 32);
    Account *set = allowance->sets[(key >> 8) % SETS];
    Account *least = set;
    for (Account *account = set; account < set + WAYS; account++) {
        if (account->tag == tag && account->day == day)
            return account;
        least = taken_on(account, day) < taken_on(least, day) ? account : least;
    }
    *least = (Account){.tag = tag, .day = day};
    return least;
}

gboolean wp_allowance_take(WpAllowance *allowance, const WpEvent *event) {
    Account *account = account_of(allowance, event);
    if (account->taken == allowance->most_a_day)
        return FALSE;
    account->taken++;
    return TRUE;
}
