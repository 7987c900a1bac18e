from les_ui.session import visitor
from les_ui.views.student import show_pass
from les_ui.views.teacher import show_desk

if visitor.is_student():
    show_pass()
else:
    show_desk()
