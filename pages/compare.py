from les_ui.views.compare.results import show_results
from les_ui.views.compare.settings import show_settings
from les_ui.widgets.shell import heading_with_modes

MODES = {"Results": show_results, "Settings": show_settings}

MODES[heading_with_modes("Compare", list(MODES))]()
