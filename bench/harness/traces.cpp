// traces.cpp - finding, naming and reading the trace files.
#include "harness/traces.h"

#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <filesystem>

namespace
{

// An open trace, which ends the program at the first fault in it.
class Reader
{
  public:
    explicit Reader(const std::string &path) : path(path)
    {
        std::error_code ignored;

        // Each process reads it twice, which a pipe would not survive.
        if (std::filesystem::exists(path, ignored) &&
            !std::filesystem::is_regular_file(path, ignored))
            bench_die("%s: a trace must be a regular file", path.c_str());
        file = std::fopen(path.c_str(), "rb");
        if (file == nullptr)
            bench_die("%s: %s", path.c_str(), std::strerror(errno));
        reader = trace_open(file);
        if (reader == nullptr)
            bench_die("%s: out of memory", path.c_str());
    }

    Reader(const Reader &) = delete;
    Reader &operator=(const Reader &) = delete;

    ~Reader()
    {
        trace_close(reader);
        std::fclose(file);
    }

    bool next(trace_event &event)
    {
        const bool found = trace_next(reader, &event);

        refuse_if(trace_error(reader));
        return found;
    }

    trace_kind read_kind()
    {
        trace_event first;

        next(first);
        return trace_kind_of(reader);
    }

    void refuse_if(const char *cause) const
    {
        if (cause != nullptr)
            bench_die("%s:%" PRIu64 ": %s", path.c_str(), trace_line(reader),
                      cause);
    }

  private:
    std::string path;
    FILE *file;
    trace_reader *reader;
};

std::string name_of(const std::string &path)
{
    const std::string file_name = std::filesystem::path(path).filename();

    // A leading dot starts no extension.
    return file_name.substr(0, file_name.find('.', 1));
}

std::vector<replay::TraceFile> find_trace_files()
{
    std::vector<replay::TraceFile> files;

    for (size_t i = 0; i < bench_trace_count(); i++) {
        const std::string path = bench_trace_path(i);
        const replay::TraceFile file{path, name_of(path),
                                     Reader(path).read_kind()};

        for (const auto &earlier : files)
            if (earlier.name == file.name)
                bench_die("%s: the name '%s' is taken by %s; rename the file",
                          path.c_str(), file.name.c_str(),
                          earlier.path.c_str());
        files.push_back(file);
    }
    return files;
}

} // namespace

const std::vector<replay::TraceFile> &replay::trace_files()
{
    static const std::vector<TraceFile> files = find_trace_files();

    return files;
}

void replay::read_events(const TraceFile &file, const EventSink &sink)
{
    Reader reader(file.path);
    trace_event event;

    try {
        while (reader.next(event))
            reader.refuse_if(sink(event));
    } catch (const std::bad_alloc &) {
        reader.refuse_if("out of memory");
    }
}
