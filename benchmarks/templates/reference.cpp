// llama.cpp's own handling of a chat template, which is the first argument.
// Each line of input is a JSON request. Its answer holds the prompt, and the parsed `reply`.

#include "chat.h"

#include <fstream>
#include <iostream>
#include <sstream>

int main(int, char ** arguments) {
    std::stringstream source;
    source << std::ifstream(arguments[1]).rdbuf();
    const auto templates = common_chat_templates_init(nullptr, source.str());

    for (std::string line; std::getline(std::cin, line);) {
        const auto request = common_json::parse(line);
        common_chat_templates_inputs inputs;
        inputs.messages = common_chat_msgs_parse_oaicompat(request.at("messages"));
        inputs.tools = common_chat_tools_parse_oaicompat(request.at("tools"));
        inputs.enable_thinking = request.at("thinking").get<bool>();
        inputs.parallel_tool_calls = true;
        inputs.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;

        common_chat_session session(templates.get(), nullptr, inputs);
        auto answer = common_json::object();
        answer["prompt"] = session.prompt().str();
        try {
            const common_chat_input reply(request.at("reply").get<std::string>());
            answer["message"] = session.finish(reply).to_json_oaicompat();
        } catch (const std::exception & error) {
            answer["error"] = error.what();
        }
        std::cout << answer.dump() << std::endl;
    }
}
