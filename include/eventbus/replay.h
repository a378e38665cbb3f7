/// @file
/// Recording a game's input, replaying it, and telling when two runs part ways.
///
/// A frame is all that happens from the end of one eb_update() to the end of the next.
#ifndef EVENTBUS_REPLAY_H
#define EVENTBUS_REPLAY_H

#include <eventbus/save.h>

EB_BEGIN_C

/// Starts or stops hashing each frame. A recording and a replay do so in any case.
EB_API eb_status eb_hash_frames(eb_bus *bus, bool hashed);

/// The hash of the last whole frame, or zero. It covers the name, target and fields of each event
/// that was emitted or dispatched, heard or not, in order, and is the same on every platform.
///
/// It leaves out transient types, and fields that are pointers, structs or arrays. A load starts
/// the hash of the current frame over.
EB_API uint64_t eb_frame_hash(const eb_bus *bus);

/// What to record.
typedef struct eb_record_desc {
    /// The names of the input types. One that ends in `*` stands for all that start so: "eb.on_*"
    /// takes in the platform's events. An event that an observer sends is never input.
    const char *const *inputs;
    size_t input_count;
    eb_save_desc save; ///< For the save that the recording starts with.
    void *reserved[4]; ///< Leave it zero. Later versions grow into it.
} eb_record_desc;

/// Writes a save to `output`, and from then on each frame as it ends, in one call. The output must
/// not call the bus. `desc` is copied, and may be NULL.
///
/// From an observer, or while the bus records or replays, this gives EB_ERR_BUSY. If a frame cannot
/// be written, its update gives the error, and nothing more is recorded.
EB_API eb_status eb_record_start(eb_bus *bus, eb_output output, const eb_record_desc *desc);

/// Ends the recording, and gives its first error. An observer may call this. Destroying the bus
/// also ends it, but loses the input that came after the last update.
EB_API eb_status eb_record_stop(eb_bus *bus);

/// The options of eb_replay_start(). Every one is optional.
typedef struct eb_replay_desc {
    bool skip_unknown; ///< As for eb_load().
    void *reserved[4]; ///< Leave it zero. Later versions grow into it.
} eb_replay_desc;

/// Loads a recording's save, and holds back live input from then on: sending it gives EB_OK and
/// does nothing. The bytes must stay until eb_replay_stop(). `desc` may be NULL.
///
/// It fails as eb_load() does, and then changes nothing.
EB_API eb_status eb_replay_start(eb_bus *bus, const void *bytes, size_t size,
                                 const eb_replay_desc *desc);

/// Call this once a frame, where the game takes its input. It sends what was recorded there, and
/// sets `seconds`, which may be NULL, to the step that the next eb_update() will take.
///
/// Returns false if no frame is left, or after an error. An observer may not call this.
EB_API bool eb_replay_next(eb_bus *bus, double *seconds);

/// For a game that takes input at several places between two updates, with its own work in between.
/// Call this just before each place but the first, whether or not the bus records or replays.
EB_API void eb_mark_input(eb_bus *bus);

/// How a replay has gone so far.
typedef struct eb_replay_report {
    eb_status status;  ///< The error that ended it early, if any.
    uint64_t frames;   ///< The frames that have been replayed.
    uint64_t departed; ///< The first whose hash differed, counting from 1, or zero. It is logged.
    bool ended;        ///< No frame is left.
    bool cut;          ///< It has ended, and the recording was never stopped, as after a crash.
    uint64_t reserved[4]; ///< Zero. Later versions grow into it.
} eb_replay_report;

/// Reports on the replay that runs, or else on the last one.
EB_API eb_replay_report eb_replay_progress(const eb_bus *bus);

/// Ends the replay, so that live input counts again, and reports on it. An observer may call this.
EB_API eb_replay_report eb_replay_stop(eb_bus *bus);

EB_END_C

#endif
