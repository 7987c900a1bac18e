"""The entry point: streamlit run app.py"""

import streamlit as st
from starlette.middleware import Middleware

from les_ui.server.door import Door
from les_ui.server.startup import lifespan
from les_ui.widgets.shell import show_page

app = st.App(show_page, lifespan=lifespan, middleware=[Middleware(Door)])
