/* icpg_settings.c - the operator's controls over the patched sites. */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "icpg_settings.h"

#define SEPARATORS ", \t"

/* In the order of icpg_mode. */
static const struct config_enum_entry modes[] = {{"off", ICPG_OFF, false},
                                                 {"on", ICPG_ON, false},
                                                 {"verify", ICPG_VERIFY, false},
                                                 {NULL, 0, false}};

/* In the order of icpg_counter. */
static const char *const counters[] = {"lookups", "fallbacks", "misses"};

/* What a show hook returns. A site takes at most 160 bytes. */
static char shown[4096];

#define APPEND(...) \
    snprintf(shown + strlen(shown), sizeof(shown) - strlen(shown), __VA_ARGS__)

static int mode_setting = ICPG_ON;
static char *disabled_setting;
static char *status_setting;
static char *totals_setting;

/* Move `list` to its next name, and return that name's length; 0 at the end. */
static size_t next_name(const char **list)
{
    *list += strspn(*list, SEPARATORS);
    return strcspn(*list, SEPARATORS);
}

static bool is_name(const char *text, size_t length, const char *name)
{
    return strlen(name) == length && pg_strncasecmp(text, name, length) == 0;
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; list && (length = next_name(&list)); list += length)
        if (is_name(list, length, name))
            return true;
    return false;
}

static void set_modes(int mode, const char *disabled)
{
    for (icpg_site *const *each = icpg_wired_sites; *each != NULL; each++) {
        icpg_site *site = *each;
        bool was_on = icpg_site_is_on(site);

        site->mode =
            is_listed(disabled, site->name) ? ICPG_OFF : (icpg_mode)mode;
        if (was_on && !icpg_site_is_on(site))
            site->epoch++;
    }
}

static void assign_mode(int mode, void *extra)
{
    (void)extra;
    set_modes(mode, disabled_setting);
}

static void assign_disabled(const char *disabled, void *extra)
{
    (void)extra;
    set_modes(mode_setting, disabled);
}

/* Sites that this build lacks pass too, so one file can serve many builds. */
static bool check_disabled(char **value, void **extra, GucSource source)
{
    const char *list = *value;

    (void)extra;
    (void)source;
    for (size_t length; (length = next_name(&list)); list += length) {
        const char *const *name = icpg_site_names;

        while (*name != NULL && !is_name(list, length, *name))
            name++;
        if (*name == NULL) {
            GUC_check_errdetail("No site is named \"%.*s\".", (int)length,
                                list);
            return false;
        }
    }
    return true;
}

static const char *describe(bool with_counters)
{
    snprintf(shown, sizeof(shown), "version %s", ic_version());
    for (icpg_site *const *each = icpg_wired_sites; *each != NULL; each++) {
        APPEND("; %s: mode=%s", (*each)->name, modes[(*each)->mode].name);
        for (int i = 0; with_counters && i < ICPG_COUNTERS; i++)
            APPEND(" %s=" UINT64_FORMAT, counters[i], (*each)->counts[i]);
    }
    return shown;
}

static const char *show_status(void)
{
    return describe(true);
}

/* As JSON, which SQL can turn into rows with no function of ours. */
static const char *show_totals(void)
{
    snprintf(shown, sizeof(shown), "[");
    for (icpg_site *const *each = icpg_wired_sites; *each != NULL; each++) {
        APPEND("{\"site\": \"%s\", \"mode\": \"%s\"", (*each)->name,
               modes[(*each)->mode].name);
        for (int i = 0; i < ICPG_COUNTERS; i++)
            APPEND(", \"%s\": " UINT64_FORMAT, counters[i],
                   icpg_total(*each, (icpg_counter)i));
        APPEND("}%s", each[1] != NULL ? ", " : "");
    }
    APPEND("]");
    return shown;
}

#ifdef USE_ASSERT_CHECKING
static void assign_fail_every(int every, void *extra)
{
    (void)every;
    (void)extra;
    icpg_allocations_since_failure = 0;
}
#endif

void icpg_define_settings(void)
{
    DefineCustomEnumVariable(
        "invalcore.mode", "Sets whether indexes replace full scans.",
        "With verify, each scan follows its index and logs what that missed.",
        &mode_setting, ICPG_ON, modes, PGC_SIGHUP, GUC_NOT_IN_SAMPLE, NULL,
        assign_mode, NULL);
    DefineCustomStringVariable("invalcore.disabled_sites",
                               "Lists the sites that scan in any mode.", NULL,
                               &disabled_setting, "", PGC_SIGHUP,
                               GUC_LIST_INPUT | GUC_NOT_IN_SAMPLE,
                               check_disabled, assign_disabled, NULL);
    DefineCustomStringVariable(
        "invalcore.status", "Shows the sites and this process's counters.",
        NULL, &status_setting, "", PGC_INTERNAL,
        GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE, NULL, NULL, show_status);
    /* Left out of pg_settings, whose readers should not pay for the sums. */
    DefineCustomStringVariable(
        "invalcore.totals", "Shows the sites' counters for the whole cluster.",
        NULL, &totals_setting, "", PGC_INTERNAL,
        GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE | GUC_NO_SHOW_ALL, NULL, NULL,
        show_totals);
#ifdef USE_ASSERT_CHECKING
    DefineCustomIntVariable(
        "invalcore.fail_allocations",
        "Fails one in so many of the indexes' allocations; 0 fails none.", NULL,
        &icpg_fail_every, 0, 0, INT_MAX, PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL,
        assign_fail_every, NULL);
    DefineCustomBoolVariable(
        "invalcore.always_verify",
        "Cross-checks every lookup whatever the mode, and panics at a miss.",
        NULL, &icpg_always_verify, true, PGC_SIGHUP, GUC_NOT_IN_SAMPLE, NULL,
        NULL, NULL);
#endif
#if PG_VERSION_NUM >= 150000
    /* Or a misspelt off switch would pass for a setting of the user's own. */
    MarkGUCPrefixReserved("invalcore");
#endif
}

void icpg_log_settings(void)
{
    ereport(LOG, errmsg_internal("invalcore: %s", describe(false)));
#if PG_VERSION_NUM < 150000
    /* 14 cannot reserve a prefix, but by now it has read its files. */
    EmitWarningsOnPlaceholders("invalcore");
#endif
}
