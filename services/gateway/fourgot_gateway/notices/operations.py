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
}
