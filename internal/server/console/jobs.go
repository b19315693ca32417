package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"time"

	"bunraku/internal/orchestrate/application"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/server/store"
)

const (
	stepsInPage = 200
	// shownEvents is how many of a workflow's latest events its page has.
	shownEvents = 200
)

// workRow is a job, or a deployment's latest workflow.
type workRow struct {
	Name, Link, What, State string
	Began                   time.Time
	Summary                 workflow.Summary
	Noop                    bool
}

// Steps counts them all.
func (w workRow) Steps() int {
	return w.Summary.Succeeded + w.Summary.Failed + w.Summary.PassedOver + w.Summary.Skipped + w.Summary.Unfinished
}

func jobRow(s *application.Status) workRow {
	return workRow{s.ID, "/jobs/" + url.PathEscape(s.ID), s.Target.String() + " in " + s.Environment, s.State, s.Created, s.Summary, s.Noop}
}

// deploymentOf returns a deployment's row, and the plan and progress of its latest workflow.
func deploymentOf(r *request, name string) (workRow, *workflow.Plan, workflow.Progress, error) {
	kept, err := r.Jobs.Deployment(r.ctx, name)
	if err != nil {
		return workRow{}, nil, nil, err
	}
	state, d := kept.State, kept.State.Subject
	summary := state.Progress.Summary(&state.Plan)
	// A deployment ends in the same states as a job.
	status := application.Job{}.Status(summary, kept.Running)
	row := workRow{
		Name: name, Link: "/deployments/" + url.PathEscape(name), What: d.Execution.Workflow + " of " + d.Blueprint,
		State: status.State, Began: d.Execution.Began, Summary: summary,
	}
	return row, &state.Plan, state.Progress, nil
}

type jobsView struct {
	Jobs, Deployments []workRow
	Pager             pager
	Live              bool
}

func jobList(r *request) error {
	statuses, err := r.Jobs.Jobs(r.ctx)
	if err != nil {
		return err
	}
	names, err := r.Store.DeploymentNames(r.ctx)
	if err != nil {
		return err
	}
	var view jobsView
	for _, s := range statuses {
		view.Jobs = append(view.Jobs, jobRow(&s))
	}
	names, view.Pager = pageOf(r, names, 25)
	for _, name := range names {
		row, _, _, err := deploymentOf(r, name)
		if err != nil {
			return err
		}
		view.Deployments = append(view.Deployments, row)
	}
	view.Live = slices.ContainsFunc(slices.Concat(view.Jobs, view.Deployments), func(w workRow) bool { return w.State == application.Running })
	return render(r, "jobs", "Jobs and deployments", view)
}

type stepRow struct {
	Subject, Action, State, Detail string
	// Link is empty unless the subject is a node.
	Link    string
	Attempt int
	// Stage is 1 more than the latest of the steps that it waits for.
	Stage int
}

type workView struct {
	workRow
	// Stages has the steps of this page, those of one stage together.
	Stages [][]stepRow
	Pager  pager
	Events []workflow.Event
	// Resume is the command that goes on with it.
	Resume string
}

func job(r *request) error {
	id := r.pathValue("id")
	status, err := r.Jobs.JobStatus(r.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return notFound("This server has no job %.100q. Only jobs that were started with --server are here.", id)
	} else if err != nil {
		return err
	}
	stored, err := r.Store.Workflow(r.ctx, id)
	if err != nil {
		return err
	}
	progress, err := r.Store.Progress(r.ctx, id)
	if err != nil {
		return err
	}
	return showWork(r, workView{workRow: jobRow(status), Resume: "bunraku job resume"}, &stored.Plan, progress)
}

func deployment(r *request) error {
	row, plan, progress, err := deploymentOf(r, r.pathValue("name"))
	if errors.Is(err, store.ErrNotFound) {
		return notFound("This server has no deployment %.100q. Only those that were made with --server are here.", r.pathValue("name"))
	} else if err != nil {
		return err
	}
	return showWork(r, workView{workRow: row, Resume: "bunraku deploy resume"}, plan, progress)
}

func showWork(r *request, view workView, plan *workflow.Plan, progress workflow.Progress) error {
	last, err := r.Store.LastEvent(r.ctx, plan.ID)
	if err != nil {
		return err
	}
	if view.Events, _, err = r.Store.Events(r.ctx, plan.ID, last-shownEvents, shownEvents); err != nil {
		return err
	}
	var steps []stepRow
	steps, view.Pager = pageOf(r, orderedSteps(plan, progress), stepsInPage)
	// A job's steps are named for their nodes, whose agents wrote the output.
	var nodes []string
	for _, e := range view.Events {
		nodes = append(nodes, e.Step)
	}
	for _, step := range steps {
		if step.Detail != "" {
			nodes = append(nodes, step.Subject)
		}
	}
	hide, err := r.secretsOf(nodes...)
	if err != nil {
		return err
	}
	for i, e := range view.Events {
		view.Events[i].Message = withoutLikelySecrets(hide.text(e.Message))
	}
	for i, step := range steps {
		step.Detail = hide.text(step.Detail)
		if r.In("/jobs") {
			step.Link = nodeLink(step.Subject)
		}
		if i == 0 || step.Stage != steps[i-1].Stage {
			view.Stages = append(view.Stages, nil)
		}
		view.Stages[len(view.Stages)-1] = append(view.Stages[len(view.Stages)-1], step)
	}
	return render(r, "work", view.Name, view)
}

// orderedSteps returns a plan's steps by stage, without the idle ones.
func orderedSteps(plan *workflow.Plan, progress workflow.Progress) []stepRow {
	steps, stages := make(map[string]*workflow.Step, len(plan.Steps)), map[string]int{}
	for i := range plan.Steps {
		steps[plan.Steps[i].ID] = &plan.Steps[i]
	}
	var stageOf func(step *workflow.Step) int
	stageOf = func(step *workflow.Step) int {
		stage, known := stages[step.ID]
		if known {
			return stage
		}
		for _, id := range step.After { // A plan was checked for cycles and unknown steps when it was made.
			stage = max(stage, stageOf(steps[id]))
		}
		if !step.Idle {
			stage++
		}
		stages[step.ID] = stage
		return stage
	}
	var rows []stepRow
	for _, step := range plan.Steps {
		if !step.Idle {
			record := progress[step.ID]
			rows = append(rows, stepRow{
				Subject: cmp.Or(step.Subject, step.ID), Action: step.Action, State: cmp.Or(string(record.Status), "waiting"),
				Detail: record.Detail, Attempt: record.Attempt, Stage: stageOf(&step),
			})
		}
	}
	slices.SortStableFunc(rows, func(a, b stepRow) int { return a.Stage - b.Stage })
	return rows
}
