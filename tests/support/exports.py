"""One small history in each format that can be imported."""

LINE = {
    "id": "a1",
    "episode": "e1",
    "role": "user",
    "name": "Zoë",
    "content": "I keep bees.",
    "created_at": "2026-03-14T09:30:00Z",
}


def node(parent, role=None, *parts, **more):
    message = role and {"author": {"role": role}, "content": {"parts": parts}, "create_time": None} | more
    return {"parent": parent, "message": message}


CHATGPT = {
    "title": "Bees",
    "id": "c1",
    "create_time": 1700000000.5,
    "current_node": "reply",
    "mapping": {
        "root": node(None),
        "hidden": node("root", "user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        "first try": node("hidden", "user", "I keep beas."),
        "question": node("hidden", "user", {"content_type": "image_asset_pointer"}, "I keep bees."),
        "tool": node("question", "assistant", "search(bees)", recipient="web"),
        "reply": node("tool", "assistant", "How many?\ue200cite\ue202turn0\ue201", create_time=1699999999),
    },
}
CLAUDE = {
    "uuid": "c2",
    "name": "Bees",
    "created_at": "2023-11-14T22:13:20.5Z",
    "chat_messages": [
        {"uuid": "m1", "sender": "human", "text": "I keep bees.", "content": [], "created_at": None},
        {
            "uuid": "m2",
            "sender": "assistant",
            "text": "",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "How many?"}],
        },
    ],
}
