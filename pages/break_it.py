from les_ui.views.lab.breaking import changes_mode, knowing_mode
from les_ui.views.lab.matrix import matrix_mode
from les_ui.widgets.shell import heading_with_modes

MODES = {
    "Know the detector": knowing_mode,
    "Everyday changes": changes_mode,
    "A whole test set": matrix_mode,
}

MODES[heading_with_modes("Break it", list(MODES))]()
