"""What the services say of their settings and plugins."""

from fourgot_gateway.i18n import N_
from fourgot_gateway.notices import Wording

WORDING: Wording = {
    "change-takes-a-restart": N_("“%(setting)s” has changed, which takes a restart."),
    "restarted-from-the-last-settings-that-worked": N_(
        "A service restarted from the last settings that worked, because of this mistake: %(mistake)s"
    ),
    "settings-match-no-engine": N_("The settings for the engine “%(engine)s” are ignored: there is none."),
    "plugin-failed-to-load": N_("A plugin failed to load: %(error)s"),
    "plugin-is-ignored": N_("%(file)s is ignored, because %(other)s has the same name."),
    "settings-match-no-plugin": N_("The settings for the plugin “%(plugin)s” are ignored: there is none."),
    "settings-nearly-match-a-plugin": N_(
        "The settings for the plugin “%(plugin)s” are ignored. Did you mean “%(likely)s”?"
    ),
    # Each of these goes on from "This plugin".
    "plugin-sees-queries": N_("sees your queries"),
    "plugin-sees-results": N_("sees your results"),
    "plugin-changes-queries": N_("can change them"),
    "plugin-answers": N_("can show an answer above the results"),
    "plugin-adds-results": N_("can add results"),
    "plugin-changes-results": N_("can change or remove results"),
    "plugin-reorders-results": N_("can reorder results"),
    "plugin-changes-the-page": N_("can change the result page"),
    "plugin-gives-tools": N_("gives the research agent tools, and sees what it passes to them"),
    "plugin-contacts": N_("can contact %(host)s"),
    "plugin-contacts-any-site": N_("can contact any public site"),
    "plugin-contacts-your-address": N_('can contact the address that you give as its setting "%(setting)s"'),
    "plugin-keeps-data": N_("keeps data on this server"),
    "plugin-gets-a-secret": N_('is given the secret in its setting "%(setting)s"'),
}
