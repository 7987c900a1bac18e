from unittest.mock import Mock

from les_ui.session import visit_memory


def test_uploads_are_dropped_once_their_tab_has_stayed_closed(monkeypatch):
    stores = {name: {"uploads": [name]} for name in ("open", "closed", "back")}
    monkeypatch.setattr(visit_memory, "_stores", stores)
    active, gone_since = {"open"}, {}
    runtime = Mock(is_active_session=active.__contains__)
    visit_memory.sweep(runtime, gone_since, 0)
    active.add("back")
    visit_memory.sweep(runtime, gone_since, visit_memory.GRACE_SECONDS)
    assert set(stores) == {"open", "back"}
    runtime.clear_user_info_for_session.assert_called_once_with("closed")
