from les_ui.session import visitor
from les_ui.views.course import open_course_page
from les_ui.views.vote import show_ballot, show_projector

open_course_page("Vote")
if visitor.is_student():
    show_ballot()
else:
    show_projector()
