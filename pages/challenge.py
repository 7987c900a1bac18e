from les_ui.views.challenge.student import show_challenge
from les_ui.views.course import open_course_page

open_course_page("Challenge")
show_challenge()
