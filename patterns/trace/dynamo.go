package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const dynamoSchema = "dynamo.request.trace.v1"

var dynamo = format{name: "Dynamo"}

// A dynamoLine is an event, which Dynamo's file sinks wrap in another object.
type dynamoLine struct {
	dynamoEvent
	Event *dynamoEvent `json:"event"`
}

type dynamoEvent struct {
	Schema  string         `json:"schema"`
	Type    string         `json:"event_type"`
	Request *dynamoRequest `json:"request"`
}

// Of a request with no session headers, Dynamo may record only Received, Output and Replay.
type dynamoRequest struct {
	ID          jsonValue `json:"request_id"`
	Model       jsonValue `json:"model"`
	Received    jsonValue `json:"request_received_ms"`
	Input       jsonValue `json:"input_tokens"`
	Output      jsonValue `json:"output_tokens"`
	PrefillTime jsonValue `json:"prefill_time_ms"`
	Worker      struct {
		PrefillID   jsonValue `json:"prefill_worker_id"`
		PrefillRank jsonValue `json:"prefill_dp_rank"`
		DecodeID    jsonValue `json:"decode_worker_id"`
		DecodeRank  jsonValue `json:"decode_dp_rank"`
	} `json:"worker"`
	Replay struct {
		BlockSize jsonValue `json:"trace_block_size"`
		Input     jsonValue `json:"input_length"`
		Hashes    jsonValue `json:"input_sequence_hashes"`
	} `json:"replay"`
}

func isDynamo(row *object) bool {
	for i, key := range row.keys {
		if strings.EqualFold(strings.TrimPrefix(key, "event."), "schema") && strings.HasPrefix(row.values[i], "dynamo.") {
			return true
		}
	}
	return false
}

// readDynamo reads from the current line on.
func readDynamo(lines traceLines, found *rows) error {
	if err := cmp.Or(found.setFormat(dynamo), found.options.checkForDynamo()); err != nil {
		return &lineError{lines.Number, err}
	}
	for more := true; more; more = lines.nextContent() {
		request, err := parseDynamoLine(lines.content())
		if err == nil && request == nil {
			found.capture.otherEvents++
		} else if err == nil {
			err = found.addDynamo(request, found.at(lines.Number))
		}
		if err != nil {
			return &lineError{lines.Number, err}
		}
	}
	return lines.err()
}

func (o *Options) checkForDynamo() error {
	const says = "%s has no effect on a Dynamo trace, which says that itself"
	for r, name := range o.columns() {
		if name != "" {
			return fmt.Errorf(says, columnFlags[r])
		}
	}
	if o.TimeUnit != 0 {
		return fmt.Errorf(says, "--trace-time-unit")
	} else if o.HashTokens != 0 {
		return fmt.Errorf(says, "--trace-hash-tokens")
	}
	return nil
}

// parseDynamoLine returns nil for an event that is not the end of a request.
func parseDynamoLine(line []byte) (*dynamoRequest, error) {
	var parsed dynamoLine
	err := json.Unmarshal(line, &parsed)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be a JSON %s in a Dynamo trace", cmp.Or(strings.TrimPrefix(wrong.Field, "dynamoEvent."), "a row"), wrong.Value)
	} else if err != nil {
		return nil, notJSON(string(line), err)
	}
	switch event := cmp.Or(parsed.Event, &parsed.dynamoEvent); {
	case event.Schema != dynamoSchema:
		return nil, badValue("schema", event.Schema, errors.New("expected "+dynamoSchema))
	case event.Type == "":
		return nil, errors.New("the event has no event_type")
	case event.Type != "request_end":
		return nil, nil
	case event.Request == nil:
		return nil, errors.New("the request_end event has no request")
	default:
		return event.Request, nil
	}
}

func (r *rows) addDynamo(d *dynamoRequest, at place) error {
	// Dynamo's own replay takes this length, which is the one that the hashes cover.
	inputCell := cmp.Or(d.Replay.Input.cell("input_length"), d.Input.cell("input_tokens"))
	arrival, arrivalErr := parseCell(d.Received.cell("request_received_ms"), parseMilliseconds)
	input, inputErr := parseCell(inputCell, parseCount)
	output, outputErr := parseCell(d.Output.cell("output_tokens"), parseCount)
	served, servedErr := r.capture.served(d)
	if err := cmp.Or(arrivalErr, inputErr, outputErr, servedErr, r.capture.checkNew(d, arrival, at)); err != nil {
		return err
	}
	switch {
	case d.Received == "" || !inputCell.present():
		r.notes.count(noteIncomplete, at)
	case input == 0:
		r.notes.count(noteNoInput, at)
	case d.Output != "" && output == 0 && served.Decode.Index == absent:
		r.notes.count(noteFailed, at)
	default:
		prefix, err := r.dynamoPrefix(d, input, at)
		if err != nil {
			return err
		}
		if d.Output == "" {
			r.notes.count(noteNoOutput, at)
		}
		r.add(Request{arrival, input, output, at.line}, prefix, at)
		r.addServed(served, d.Model, at)
	}
	return nil
}

func (r *rows) dynamoPrefix(d *dynamoRequest, input int, at place) (Prefix, error) {
	if !r.options.Prefixes {
		return nil, nil
	}
	size, err := parseCell(d.Replay.BlockSize.cell("trace_block_size"), parseCount)
	if err != nil {
		return nil, err
	} else if size == 0 && d.Replay.Hashes != "" {
		return nil, errors.New("input_sequence_hashes needs a trace_block_size above 0")
	}
	h, err := r.readHashes(d.Replay.Hashes.cell("input_sequence_hashes"), input, size, at)
	return h.extend(nil, input), err
}

func parseCount(value string) (int, error) { return parseTokens(value, false) }

func parseMilliseconds(value string) (time.Duration, error) {
	return parseElapsed(value, time.Millisecond)
}
