from les_ui.views.lab.attack_mode import attack_mode
from les_ui.views.lab.calibrate_mode import calibrate_mode
from les_ui.views.lab.check_mode import check_mode
from les_ui.widgets.shell import heading_with_modes

MODES = {"Attack one image": attack_mode, "Check many": check_mode, "Recalibrate": calibrate_mode}

MODES[heading_with_modes("Attack lab", list(MODES))]()
