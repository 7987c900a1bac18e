from les_ui.views.lessons.reader import show_lessons

show_lessons()
