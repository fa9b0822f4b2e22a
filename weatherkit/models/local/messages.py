"""The fixed messages of the embedded model, for an agent with tools."""

from weatherkit.language import Text

# By the function names that the prompt's examples use for them.
GOODBYE_FUNCTION = "say_goodbye"
SMALL_TALK = {
    "say_hello": Text("Hello! How can I help?", "你好！有什么可以帮你？"),
    "say_thanks": Text("You're welcome!", "不客气！"),
    GOODBYE_FUNCTION: Text("Glad to help. Goodbye!", "很高兴为你服务，再见！"),
}
CAPABILITIES = Text(
    "I'm a small offline model, and did not understand that. This is what I can do:",
    "我是一个离线小模型，没有理解这条消息。我能做的是：",
)
EARLIER_RESULTS = Text("These are the results so far:", "目前的结果如下：")
CONFIRM = Text("Shall I run {calls}? Answer yes or no.", "要执行 {calls} 吗？请回答“是”或“否”。")
NOTHING_CHANGED = Text("All right, I have changed nothing.", "好的，没有做任何更改。")
NOT_REQUESTED = Text(
    "I have not run {tool}, since I did not read that as a request to do so.",
    "这条消息看起来不是要执行 {tool}，所以没有执行。",
)
UNCLEAR_EXCEPTION = Text(
    "I have not run {tool}, since the message excludes or retracts something. "
    "To make a change, name only the items to change.",
    "这条消息排除或撤回了部分内容，所以没有执行 {tool}。如需更改，请只说出要更改的项目。",
)
MISSING_ARGUMENT = Text(
    "What is the {parameter}? I need it to run {tool}.",
    "请问 {parameter} 是什么？执行 {tool} 需要它。",
)
WHICH_RESULTS = Text(
    "Which of these do you mean? Give one number or several.",
    "请问是指哪些？请回复一个或几个编号。",
)
NO_RESULTS = Text(
    "There is no result to pass to {tool}, so I did not run it. Look something up first.",
    "还没有可交给 {tool} 的查询结果，所以没有执行。请先查询。",
)
RESULT_FAILED = Text(
    "I have not run {tool}, since a result that it needs is missing.",
    "还缺少所需的查询结果，所以没有执行 {tool}。",
)
UNUSED_PHRASES = Text(
    "This answer does not cover {phrases}. To include that, ask about it separately.",
    "以上回答不包括{phrases}。如有需要，请单独再问。",
)
CONTENTS = Text(" It holds:", "内容包括：")
YES, NO = Text("yes", "是"), Text("no", "否")
EMPTY, DONE = Text("none", "无"), Text("done", "已完成")
MESSAGE_TOO_LONG = Text(
    "The message is too long for the embedded model (about 1,000 characters at most); "
    "shorten it, or set a key to use a hosted model.",
    "消息太长（内置模型最多约 330 个汉字），请缩短，或设置密钥以使用在线模型。",
)
NO_ATTACHMENTS = Text(
    "The embedded model cannot read attachments, so send your message as text alone.",
    "内置模型无法读取附件，请只用文字发送消息。",
)
VERBATIM = Text("{text}", "{text}")


def is_fixed_reply(text: str) -> bool:
    """Return whether `text` is small talk, the list of capabilities, or says that nothing ran."""
    replies = (*SMALL_TALK.values(), CAPABILITIES, NOTHING_CHANGED)
    return text.startswith(tuple(map(str, replies)))
